// Nothing to multiply: the vector cores write zeros.
#include "ascend/rules/rules.hpp"

namespace batchmm::ascend {
namespace {

// CANN also refuses an NZ B, though no element of it is read, and then may divide by zero.
Objection cannot_run(const Context& context) {
  if (context.op.k != 0) return because("K is {}, not 0", context.op.k);
  return std::nullopt;
}

Tiling tile(const Context& context) {
  const auto& [op, chip] = context;
  Tiling tiling;
  tiling.key.compute = Compute::zero_fill;
  tiling.cores = chip.vector_cores;
  tiling.zero_elems = op.batches * op.m * op.n;  // CANN's 32 bits would wrap.
  return tiling;
}

}  // namespace

const AscendRule kKZero{Strategy::k_zero, cannot_run, no_objection, tile};

}  // namespace batchmm::ascend
