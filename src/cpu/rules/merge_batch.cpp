// Outputs too narrow to fill a vector share one: with a short K by permuting whole operands, and
// with a longer K by giving each matrix a lane.
#include <algorithm>

#include "cpu/merge_windows.hpp"
#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

// A permutation picks from at most two vectors.
bool fits_windows(const Context& context, std::int64_t matrices, std::int64_t rows) {
  const MergeWindows windows(context.product, matrices, rows);
  return std::max(windows.a, windows.b_row) <= 2 * context.format.lanes;
}

Objection cannot_permute(const Context& context) {
  const Canonical& product = context.product;
  if (context.k < 1 || context.k > kMaxMergeDepth) {
    return because("K = {} is not between 1 and {}, nor is this a batch of dot products", context.k,
                   kMaxMergeDepth);
  }
  if (context.n > context.format.lanes) {
    return because("N = {} is wider than {} lanes", context.n, context.format.lanes);
  }
  if (product.k.size() > 1) return because("the summed axes do not merge into one K");
  for (const Axis* axis : {&product.inner_batch(), &product.m, &product.n, &product.inner_k()}) {
    if (axis->stride[kA] < 0 || axis->stride[kB] < 0) return because("a stride is negative");
  }
  if (!fits_windows(context, 1, 1)) {
    return because("a row of A or B spreads over more than {} elements", 2 * context.format.lanes);
  }
  return std::nullopt;
}

std::int64_t rows_per_vector(const Context& context) {
  std::int64_t rows = std::min(context.m, context.format.lanes / context.n);
  while (!fits_windows(context, 1, rows)) --rows;
  return rows;
}

std::int64_t matrices_per_vector(const Context& context) {
  std::int64_t matrices = std::min(context.format.lanes / (context.m * context.n), context.product.inner_batch().extent);
  while (matrices > 1 && !fits_windows(context, matrices, context.m)) --matrices;
  return std::max<std::int64_t>(matrices, 1);
}

Objection cannot_run(const Context& context) {
  if (context.has_lane_dots() && context.k <= kSumSpan) return std::nullopt;
  return cannot_permute(context);
}

Objection not_worthwhile(const Context& context) {
  const std::int64_t lanes = context.format.lanes;
  if (cannot_permute(context)) {
    if (4 * context.n > lanes) return because("N = {} fills over a quarter of {} lanes", context.n, lanes);
    const std::int64_t run = context.product.inner_batch().extent;
    if (run <= context.n) return because("{} matrices fill no more lanes than N = {}", run, context.n);
    return std::nullopt;
  }
  // With one row in a vector the permutations gain nothing, unless they transpose B on the way.
  if (rows_per_vector(context) * matrices_per_vector(context) == 1 && !context.b.along_k) {
    return because("only one row of N = {} fits in {} lanes", context.n, lanes);
  }
  return std::nullopt;
}

Tiling tile(const Context& context) {
  if (cannot_permute(context)) {
    const std::int64_t lanes = context.format.lanes;
    // Several vectors of matrices to a task spread its cost.
    return {.nest = Nest::batch_lanes,
            .threads = std::min(context.threads, ceil_div(context.batches, lanes)),
            .batch_block = lanes * (context.k <= kSumBlock ? 8 : 1),
            .m_block = context.m,
            .n_block = context.n};
  }
  Tiling tiling = tile_by_output(context, Nest::merged, rows_per_vector(context));
  tiling.vector_matrices = matrices_per_vector(context);
  tiling.batch_block = round_up(tiling.batch_block, tiling.vector_matrices);
  return tiling;
}

}  // namespace

const CpuRule kMergeBatch{Strategy::merge_batch, cannot_run, not_worthwhile, tile};

}  // namespace batchmm::cpu
