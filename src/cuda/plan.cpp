#include "cuda/plan.hpp"

#include <algorithm>

#include "cuda/rules/table.hpp"
#include "plan/indexing.hpp"

namespace batchmm::cuda {
namespace {

// An item takes its matrices along the innermost batch axis. If that cannot fill one, the longest
// axis does better, even out of memory's order.
Canonical grouped(const Problem& problem) {
  constexpr double kLeastItemElements = 4096;
  if (const DType dtype = problem.arithmetic.dtype[kA]; is_integer(dtype)) {
    throw Error(ErrorCode::unsupported,
                concat("target cuda multiplies f32, f64, bf16 and f16, not ", name(dtype)));
  }
  Canonical product(problem);
  const auto m = static_cast<double>(product.m.extent);
  const auto n = static_cast<double>(product.n.extent);
  if (product.inner_batch().extent * ((m + n) * product.depth + m * n) < kLeastItemElements) {
    Axis* longest = std::ranges::max_element(product.batch, {}, &Axis::extent);
    std::rotate(longest, longest + 1, product.batch.end());
  }
  return product;
}

}  // namespace

Plan::Plan(const Problem& problem, const Gpu& gpu, bool may_use_tf32,
           std::optional<Strategy> forced)
    : gpu(gpu), product(grouped(problem)) {
  const Context context{product, gpu, may_use_tf32 && product.dtype() == DType::f32};
  tiling = choose(context, forced, choice);
  if (choice.strategy == Strategy::base && context.has_products()) {
    blas = std::make_shared<const BlasCalls>(product, gpu);
    tf32 = context.tf32;
  }
}

std::int64_t Plan::workspace_bytes() const {
  const auto sums = [&] { return output_elements(product) * size_of(sum_dtype(product)); };
  if (!blas) return tiling.splits > 1 ? tiling.splits * sums() : 0;
  return blas->gathered_bytes[kA] + blas->gathered_bytes[kB] + (blas->finish ? sums() : 0);
}

std::int64_t Plan::sum_depth() const {
  if (blas || !tiling.has_steps()) return product.depth;
  const Geometry geometry(product, tiling);
  const std::int64_t in_step = round_up(ceil_div(tiling.chunk, tiling.slices), geometry.unit.depth);
  return std::min(product.depth, ceil_div(geometry.steps, tiling.splits) * in_step + tiling.slices +
                                     tiling.splits - 2);
}

}  // namespace batchmm::cuda
