#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "batchmm/export.h"

namespace batchmm {

enum class ErrorCode {
  invalid_argument = 1,  ///< The operands or options do not describe a product.
  unsupported = 2,       ///< A legal product that the chosen target or strategy cannot do.
  out_of_memory = 3,
  kernel_fault = 4,  ///< The device model caught a kernel in a mistake, or a device failed.
};

/// What batchmm throws: before it writes any output, unless a kernel faults. what() is one line
/// that names the operand and the cause.
class BATCHMM_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

/// `text` as messages quote it: with control characters spelled out, as in \x1b, so that it stays
/// on one line and cannot steer a terminal.
inline std::string printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 0x20 || code == 0x7f) {
      shown += {'\\', 'x', kDigits[code / 16], kDigits[code % 16]};
    } else {
      shown += letter;
    }
  }
  return shown;
}

}  // namespace batchmm
