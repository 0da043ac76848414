#include "ascend/rules/l1_tile.hpp"

namespace batchmm::ascend {
namespace {

std::int64_t block_sum_bytes(const Tiling& tiling) {
  return *tiling.base_m * *tiling.base_n * kSumBytes;
}

}  // namespace

// The shallowest depth whose transfers are both long enough and aligned, as far as L1 allows.
std::int64_t l1_depth(const Context& context, const Tiling& tiling) {
  const Operation& op = context.op;
  const std::int64_t longer_side = std::max(*tiling.base_m, *tiling.base_n);
  const std::int64_t bias_bytes = op.has_bias ? *tiling.base_n * kSumBytes : 0;
  const auto row_bytes = [&](std::int64_t depth) {
    return depth * *tiling.base_k * op.element_bytes;
  };
  const auto fits = [&](std::int64_t depth) {
    const std::int64_t half_l1 = context.chip.l1_bytes / kDoubleBuffer;
    return (*tiling.base_m + *tiling.base_n) * row_bytes(depth) + bias_bytes <= half_l1 &&
           longer_side * row_bytes(depth) <= half_l1 / 2;
  };
  const std::int64_t aligned_bytes = op.k_inner() ? kL2LineBytes : kCube * op.element_bytes;
  const auto is_aligned = [&](std::int64_t depth) { return row_bytes(depth) % aligned_bytes == 0; };

  std::int64_t held = 1;
  const std::int64_t deepest = std::min(kIssueQueueDepth, ceil_div(op.k, *tiling.base_k));
  for (std::int64_t offered = 2; offered <= deepest && fits(offered); ++offered) {
    const bool is_short = longer_side * row_bytes(held) < kEfficientTransferBytes;
    const bool better = is_aligned(held) ? is_short && is_aligned(offered)
                                         : is_short || row_bytes(offered) % kRegisterBytes == 0;
    if (better) held = offered;
  }
  return held;
}

void set_l1_tile(const Context& context, Tiling& tiling, std::int64_t depth) {
  tiling.m_l1 = std::min(padded(context.op.m), *tiling.base_m);
  tiling.n_l1 = std::min(padded(context.op.n), *tiling.base_n);
  tiling.k_l1 = *tiling.base_k * std::min(depth, kMaxL1Steps);
}

std::int64_t usual_l0c_buffers(const Context& context, const Tiling& tiling) {
  return kDoubleBuffer * block_sum_bytes(tiling) <= context.chip.l0c_bytes ? kDoubleBuffer : 1;
}

// Two vector cores take half a block each, so a UB that holds a whole one holds two halves.
std::int64_t usual_ub_buffers(const Context& context, const Tiling& tiling) {
  return block_sum_bytes(tiling) <= context.chip.ub_bytes ? kDoubleBuffer : 1;
}

}  // namespace batchmm::ascend
