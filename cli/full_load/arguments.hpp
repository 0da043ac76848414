// The command line of full_load, parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace batchmm::full_load {

struct Arguments {
  std::int64_t m = 0;
  std::int64_t k = 0;
  std::int64_t n = 0;
  bool b_resident = false;  ///< Otherwise A is.
  std::optional<std::string> svg;
  bool on_card = false;

  [[nodiscard]] char resident() const { return b_resident ? 'B' : 'A'; }
  /// A's rows, or B's columns.
  [[nodiscard]] std::int64_t resident_lines() const { return b_resident ? n : m; }
  [[nodiscard]] std::int64_t streamed_lines() const { return b_resident ? m : n; }
};

/// Empty after it has printed the usage on standard error, for bad arguments or -h.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

}  // namespace batchmm::full_load
