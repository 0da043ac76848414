#include "plan/reason.hpp"

namespace batchmm {

Reason Reason::and_then(const Reason& next) const {
  Reason both = *this;
  both.sequel = next.pattern;
  for (int i = 0; i < next.count; ++i) both.numbers.at(both.count++) = next.numbers[i];
  return both;
}

std::string Reason::text() const {
  std::string text = std::string(pattern).append(sequel);
  for (int i = 0; i < count; ++i) text.replace(text.find("{}"), 2, std::to_string(numbers[i]));
  return text;
}

}  // namespace batchmm
