// How the model reports a kernel's mistake.
#pragma once

#include <optional>

#include "batchmm/ascend_model/ascendc_tensor.hpp"
#include "problem/fail.hpp"

namespace batchmm::ascend::model {

inline constexpr const char* kOverrun = "buffer overrun";
inline constexpr const char* kMisaligned = "misalignment";
inline constexpr const char* kOutOfRange = "parameter out of range";
inline constexpr const char* kUnwritten = "unwritten memory";
inline constexpr const char* kMissingFlag = "missing flag";
inline constexpr const char* kUnpairedFlag = "unpaired flag";
inline constexpr const char* kDeadlock = "deadlock";

struct CoreName {
  bool is_cube;
  int index;

  bool operator==(const CoreName&) const = default;
  [[nodiscard]] std::string text() const {
    return concat(is_cube ? "cube" : "vector", " core ", index);
  }
};

/// One call, as one core made it.
struct Origin {
  const char* call;
  Site site;
  CoreName core;
  std::int64_t order;  ///< Rises from each call to the next.

  [[nodiscard]] std::string where() const { return concat(site.file_name(), ':', site.line()); }

  /// "file:line: kind: Call on cube core 0 ", and then the parts.
  template <class... Parts>
  [[nodiscard]] Error error(const char* kind, const Parts&... parts) const {
    return {ErrorCode::kernel_fault,
            printable(concat(where(), ": ", kind, ": ", call, " on ", core.text(), ' ', parts...))};
  }
  template <class... Parts>
  [[noreturn, gnu::cold, gnu::noinline]] void fault(const char* kind, const Parts&... parts) const {
    throw error(kind, parts...);
  }

  void require_range(const char* name, std::int64_t value, std::int64_t least,
                     std::int64_t most) const {
    if (value < least || value > most)
      fault(kOutOfRange, "has ", name, " = ", value, ", outside ", least, " to ", most);
  }
  void require_multiple(const char* name, std::int64_t value, std::int64_t factor) const {
    if (value % factor != 0)
      fault(kOutOfRange, "has ", name, " = ", value, ", which is no multiple of ", factor);
  }
};

/// A pipe that fails to wait for another may be simulated before it. It then seems to use unwritten
/// memory, or to lack a barrier of its own. So the first such fault is kept here while the launch
/// goes on, and is reported only if no race turns up.
using Symptom = std::optional<Error>;

}  // namespace batchmm::ascend::model
