// batchmm through its public C++ API. The variant is "batchmm" for a prepared plan, "oneoff",
// "packed", or a strategy to force.
#include "batchmm/batchmm.hpp"

#include "contenders/contender.hpp"

namespace batchmm::bench {

std::string contender_version() { return std::string(version()); }

std::vector<Way> contender_ways(Operands& operands, std::string_view variant) {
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
