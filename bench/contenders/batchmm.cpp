// batchmm through its public APIs. The variant is "batchmm" for a prepared plan, "oneoff",
// "packed" or a strategy to force, all in C++; or "c-plan" or "c" for the first two in C.
#include "batchmm/batchmm.hpp"

#include <memory>

#include "batchmm/batchmm.h"
#include "contenders/contender.hpp"

namespace batchmm::bench {
namespace {

batchmm_tensor for_c(const cases::Tensor& tensor) {
  const Layout& layout = tensor.layout();
  return {tensor.data(),        static_cast<int>(layout.dtype), layout.shape.size(),
          layout.shape.begin(), layout.strides.begin(),         layout.stored_transposed ? 1 : 0};
}

// A call that fails writes nothing, which the check of the result reports.
Way through_c(Operands& operands, bool prepared) {
  operands.require_plain_product();
  const batchmm_tensor a = for_c(operands.a);
  const batchmm_tensor b = for_c(operands.b);
  const batchmm_tensor c = for_c(operands.c);
  batchmm_plan* made = nullptr;
  batchmm_plan_create(&a, &b, &c, nullptr, &made);
  const std::shared_ptr<batchmm_plan> plan(made, batchmm_plan_destroy);
  if (!prepared) return {"c", [=] { batchmm_matmul(&a, &b, &c, nullptr); }};
  return {"c-plan", [=, out = operands.c.data()] {
            batchmm_plan_run(plan.get(), a.data, b.data, out, nullptr, nullptr);
          }};
}

}  // namespace

std::string contender_version() { return std::string(version()); }

std::vector<Way> contender_ways(Operands& operands, std::string_view variant) {
  if (variant == "c" || variant == "c-plan") return {through_c(operands, variant == "c-plan")};
  const bool one_off = variant == "oneoff";
  const bool packed = variant == "packed";
  Options options = operands.options;
  if (!one_off && !packed && variant != "batchmm") options.strategy = parse_strategy(variant);

  const ConstView a = operands.a.view();
  const ConstView b = operands.b.view();
  const View c = operands.c.view();
  const Plan plan(a, b, c, options);
  const std::string strategy(name(plan.strategy()));
  if (one_off) return {{strategy, [=] { matmul(a, b, c, options); }}};
  if (packed) return {{"packed", [=, constant = Packed(b)] { matmul(a, constant, c, options); }}};

  const EpilogueData epilogue{.addend = options.addend ? options.addend->data : nullptr,
                              .bias = options.bias ? options.bias->data : nullptr};
  return {{strategy, [=] { plan.run(a.data, b.data, c.data, epilogue); }}};
}

}  // namespace batchmm::bench
