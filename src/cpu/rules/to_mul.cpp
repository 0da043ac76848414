// An outer product, which is bound by storing C and so stores it in order.
#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

Objection cannot_run(const Context& context) {
  if (context.k != 1) return because("K is {}, not 1", context.k);
  if (!is_contiguous(context.product.n, kB)) {
    return because("B's row has stride {}, not 1", context.product.n.stride[kB]);
  }
  return std::nullopt;
}

Objection not_worthwhile(const Context& context) {
  if (context.n < context.format.lanes) {
    return because("N = {} does not fill {} lanes", context.n, context.format.lanes);
  }
  if (context.product.arithmetic.has_epilogue())
    return because("tiles apply the epilogue in registers");
  return std::nullopt;
}

Tiling tile(const Context& context) { return tile_by_output(context, Nest::outer); }

}  // namespace

const CpuRule kToMul{Strategy::to_mul, cannot_run, not_worthwhile, tile};

}  // namespace batchmm::cpu
