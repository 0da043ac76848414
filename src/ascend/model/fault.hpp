// How the model reports a kernel's mistake.
#pragma once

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

  [[nodiscard]] std::string text() const {
    return concat(is_cube ? "cube" : "vector", " core ", index);
  }
};

/// One call, as one core made it.
struct Origin {
  const char* call;
  Site site;
  CoreName core;

  [[nodiscard]] std::string where() const { return concat(site.file_name(), ':', site.line()); }

  /// "file:line: kind: Call on cube core 0 ", and then the parts.
  template <class... Parts>
  [[noreturn, gnu::cold, gnu::noinline]] void fault(const char* kind, const Parts&... parts) const {
    throw Error(ErrorCode::kernel_fault, printable(concat(where(), ": ", kind, ": ", call, " on ",
                                                          core.text(), ' ', parts...)));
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

}  // namespace batchmm::ascend::model
