// Outputs too narrow to fill a vector share one: by permuting whole operands, which needs a short
// K, or by giving each matrix a lane.
#include <algorithm>

#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

bool goes_across_batch(const Context& context) {
  // With no reuse in registers it takes two loads for each multiply-add. Once every side is longer
  // than this, tiles win even after gathering.
  constexpr std::int64_t kLongestShortSide = 24;
  const Axis& batch = context.product.inner_batch();
  const auto [least, most] = std::minmax(batch.stride[kA], batch.stride[kB]);
  const bool innermost = batch.stride[kC] == 1 && least >= 0 && most == 1;
  const bool one_span = context.product.k.size() == 1 && context.k >= 1 && context.k <= kSumSpan;
  return innermost && one_span && 2 * batch.extent >= context.format.lanes &&
         std::min({context.m, context.n, context.k}) <= kLongestShortSide;
}

Objection cannot_run(const Context& context) {
  if (goes_across_batch(context)) return std::nullopt;
  const Objection objection = cannot_permute(context);
  if (!objection || matrix_lane_cycles(context) < kNever) return std::nullopt;
  return objection->and_then(because(", nor does a matrix fit in a lane"));
}

Objection not_worthwhile(const Context& context) {
  if (goes_across_batch(context)) return std::nullopt;
  const double merged = std::min(permuting_cycles(context), matrix_lane_cycles(context));
  const double tiled = tile_cycles(context);
  if (merged < tiled) return std::nullopt;
  return because("a matrix would take about {} cycles, and {} in register tiles", merged, tiled);
}

Tiling tile(const Context& context) {
  if (goes_across_batch(context)) {
    // What one row of C reads stays in L2 for the next.
    const std::int64_t bytes = (context.n + 1) * context.k * context.format.element_bytes;
    // The kernel's widest step, and what makes runs of a page.
    constexpr std::int64_t kLeast = 128;
    constexpr std::int64_t kMost = 1024;
    return {.nest = Nest::across_batch,
            .threads = std::min(context.threads, context.format.vectors(context.batches)),
            .batch_block =
                std::clamp(round_down(context.block_budget() / bytes, kLeast), kLeast, kMost),
            .m_block = context.m,
            .n_block = context.n};
  }
  if (matrix_lane_cycles(context) < permuting_cycles(context)) {
    const std::int64_t lanes = context.format.lanes;
    // Several vectors of matrices to a task spread its cost, while their sums stay in L1.
    const std::int64_t group_bytes = context.m * context.n * context.format.unit.bytes;
    return {.nest = Nest::batch_lanes,
            .threads = std::min(context.threads, ceil_div(context.batches, lanes)),
            .batch_block =
                lanes * std::max<std::int64_t>(context.machine.l1_bytes / 4 / group_bytes, 1),
            .m_block = context.m,
            .n_block = context.n};
  }
  const Permutation permutation = best_permutation(context);
  Tiling tiling = tile_by_output(context, Nest::merged, permutation.rows);
  tiling.vector_matrices = permutation.matrices;
  tiling.merge_windows = permutation.windows;
  tiling.batch_block = round_up(tiling.batch_block, tiling.vector_matrices);
  return tiling;
}

}  // namespace

const CpuRule kMergeBatch{Strategy::merge_batch, cannot_run, not_worthwhile, tile};

}  // namespace batchmm::cpu
