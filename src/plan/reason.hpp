#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace batchmm {

/// Why a strategy declined. Planning stores the numbers; the text is built only on demand.
struct Reason {
  const char* pattern;  ///< Each "{}" stands for the next number.
  const char* sequel;   ///< More of the pattern.
  int count;
  std::array<std::int64_t, 6> numbers;

  /// This reason, which has no sequel yet, followed by another.
  [[nodiscard]] Reason and_then(const Reason& next) const;
  [[nodiscard]] std::string text() const;
};

/// A rule's answer to one question: empty for yes.
using Objection = std::optional<Reason>;

template <class... Numbers>
Reason because(const char* pattern, Numbers... numbers) {
  return {pattern, "", sizeof...(numbers), {static_cast<std::int64_t>(numbers)...}};
}

}  // namespace batchmm
