// The command line, parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cases/case.hpp"

namespace batchmm::cli {

enum class Command { run, plan, profile, info };

struct Arguments {
  Command command = Command::info;
  std::string a;  ///< A shape or a path.
  std::string b;
  std::optional<std::string> table;
  std::optional<std::string> output;
  std::optional<std::string> svg;
  std::optional<std::string> trace;
  std::optional<std::string> addend_file;
  std::optional<std::string> bias_file;
  /// All that the options say of the problem; it has no shapes.
  cases::Case defaults;
  bool dtype_given = false;
  std::optional<std::string> target;  ///< A name or a path.
  std::optional<std::int64_t> key;
  int threads = 0;
  std::uint64_t seed = 0;
  std::optional<int> repeat;
  bool tune = false;
  bool json = false;
  bool columns = false;
};

inline constexpr const char* kDefaultChip = "950pr";

inline const char* default_target(const Arguments& arguments) {
  return arguments.command == Command::profile ? kDefaultChip : "cpu";
}

/// Empty if all that was asked for is the help or the version, which it prints. Throws Error.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

}  // namespace batchmm::cli
