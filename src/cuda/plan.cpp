#include "cuda/plan.hpp"

#include <algorithm>

#include "plan/indexing.hpp"

namespace batchmm::cuda {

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
