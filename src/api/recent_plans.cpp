#include "api/recent_plans.hpp"

#include <array>
#include <bit>

namespace batchmm {

PlanKey::PlanKey(const Layout& a, const Layout& b, const Layout& c, const Options& options,
                 int hardware, int mode) {
  const auto add = [&](const Layout* layout) {
    if (layout == nullptr) return numbers.push_back(-1);
    numbers.push_back(std::int64_t{static_cast<int>(layout->dtype)} << 24 |
                      layout->shape.size() << 16 | layout->strides.size() << 8 |
                      int{layout->stored_transposed});
    numbers.append(layout->shape);
    numbers.append(layout->strides);
  };
  for (const Layout* layout : {&a, &b, &c}) add(layout);
  for (const auto* view : {&options.addend, &options.bias}) add(*view ? &**view : nullptr);
  numbers.append(std::array<std::int64_t, 6>{
      std::bit_cast<std::int64_t>(options.alpha), std::bit_cast<std::int64_t>(options.beta),
      options.sum_batch, hardware, mode,
      options.strategy ? static_cast<int>(*options.strategy) : INT64_MIN});
  for (const std::int64_t number : numbers) hash = std::rotl(hash, 7) + number;
}

}  // namespace batchmm
