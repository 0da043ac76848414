// Outputs too narrow to fill a vector share one: with a short K by permuting whole operands, and
// with a longer K by giving each matrix a lane.
#include <algorithm>

#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

// The cheapest entry of kMergeWindows that holds what one vector of output reads, if any does.
std::optional<int> find_windows(const Context& context, std::int64_t matrices, std::int64_t rows) {
  const Canonical& product = context.product;
  const auto reach = [&](Operand operand, std::int64_t lines, std::int64_t depth) {
    return (matrices - 1) * product.inner_batch().stride[operand] +
           (lines - 1) * product.free_axis(operand).stride[operand] +
           (std::min(depth, context.k) - 1) * product.inner_k().stride[operand] + 1;
  };
  const std::int64_t elements = context.format.vector_depth();
  for (int kind = 0; kind < kMergeWindowKinds; ++kind) {
    const MergeWindows& windows = kMergeWindows[kind];
    if (reach(kA, rows, context.k) <= windows.a_vectors * elements &&
        reach(kB, context.n, windows.b_depth) <= windows.b_vectors * elements) {
      return kind;
    }
  }
  return std::nullopt;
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
  if (!find_windows(context, 1, 1)) {
    return because("a row of A, or two of B, spread over more than {} elements",
                   2 * context.format.vector_depth());
  }
  return std::nullopt;
}

std::int64_t rows_per_vector(const Context& context) {
  std::int64_t rows = std::min(context.m, context.format.lanes / context.n);
  while (!find_windows(context, 1, rows)) --rows;
  return rows;
}

std::int64_t matrices_per_vector(const Context& context) {
  std::int64_t matrices = std::min(context.format.lanes / (context.m * context.n),
                                   context.product.inner_batch().extent);
  while (matrices > 1 && !find_windows(context, matrices, context.m)) --matrices;
  return std::max<std::int64_t>(matrices, 1);
}

Objection cannot_run(const Context& context) {
  if (context.has_lane_dots() && context.k <= kSumSpan) return std::nullopt;
  return cannot_permute(context);
}

Objection not_worthwhile(const Context& context) {
  const std::int64_t lanes = context.format.lanes;
  if (cannot_permute(context)) {
    // Each row of A and column of B is transposed, so the gain falls as the output grows.
    if (2 * context.n > lanes || context.m * context.n > 2 * lanes) {
      return because("a {}x{} output makes fair use of {} lanes", context.m, context.n, lanes);
    }
    const std::int64_t run = context.product.inner_batch().extent;
    if (run <= context.n)
      return because("{} matrices fill no more lanes than N = {}", run, context.n);
    return std::nullopt;
  }
  // With one row in a vector the permutations gain nothing, unless they transpose B on the way
  // or there are too few steps to repay a register tile.
  if (rows_per_vector(context) * matrices_per_vector(context) == 1 && !context.b.along_k &&
      context.k > 2) {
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
  tiling.merge_windows = *find_windows(context, tiling.vector_matrices, tiling.vector_rows);
  tiling.batch_block = round_up(tiling.batch_block, tiling.vector_matrices);
  return tiling;
}

}  // namespace

const CpuRule kMergeBatch{Strategy::merge_batch, cannot_run, not_worthwhile, tile};

}  // namespace batchmm::cpu
