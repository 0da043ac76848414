#include "plan/reason.hpp"

namespace batchmm {

std::string Reason::text() const {
  std::string text = pattern;
  for (const std::int64_t number : numbers) {
    const std::size_t slot = text.find("{}");
    if (slot != std::string::npos) text.replace(slot, 2, std::to_string(number));
  }
  return text;
}

}  // namespace batchmm
