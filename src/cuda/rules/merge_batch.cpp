// Tiny matrices that lie close together, or short rows that do, move as one run of memory.
#include <algorithm>

#include "cuda/passes.hpp"
#include "cuda/rules/costs.hpp"
#include "cuda/rules/offers.hpp"

namespace batchmm::cuda {
namespace {

// Beyond this, loading one element at a time from shared memory is the limit.
constexpr std::int64_t kMaxSide = 64;
constexpr std::int64_t kMaxStride = kMaxSide * kMaxSide;

Objection cannot_run(const Canonical& product) {
  const std::int64_t m = product.m.extent;
  const std::int64_t n = product.n.extent;
  if (product.k.size() > 1) return because("K lies along {} axes, not 1", product.k.size());
  if (std::max(n, product.depth) > kMaxSide)
    return because("N = {} or K = {} is above {}", n, product.depth, kMaxSide);
  if (!is_contiguous(product.n, kC) || (m > 1 && product.m.stride[kC] != n))
    return because("C's matrices are not dense");
  for (const Axis& axis : {product.m, product.n, product.inner_k()}) {
    for (const std::int64_t stride : {axis.stride[kA], axis.stride[kB]}) {
      if (stride < 0 || stride > kMaxStride)
        return because("a stride of {} is not from 0 to {}", stride, kMaxStride);
    }
  }
  return std::nullopt;
}

bool matrices_adjoin(const Canonical& product) {
  const Axis& group = product.inner_batch();
  const auto [least, most] = std::minmax(group.stride[kA], group.stride[kB]);
  return group.stride[kC] == product.m.extent * product.n.extent && least >= 0 &&
         most <= kMaxStride;
}

}  // namespace

Offer offer_merge_batch(const Context& context) {
  const Canonical& product = context.product;
  if (const Objection cannot = cannot_run(product)) return {cannot};
  Offer offer{because("its spans of A and B do not fit shared memory")};
  Tiling tiling{.kernel = Kernel::merged, .columns = product.n.extent, .chunk = product.depth};
  for (std::int64_t rows = 16; rows <= 8192; rows *= 2) {
    tiling.rows = even_tile(product.m.extent, rows);
    // Multiples of 8 keep every item's C aligned.
    const std::int64_t matrices = matrices_adjoin(product) ? rows / product.m.extent : 1;
    tiling.matrices = std::clamp<std::int64_t>(matrices < 8 ? matrices : matrices / 8 * 8, 1,
                                               product.inner_batch().extent);
    const Geometry geometry(product, tiling);
    if (geometry.blocks_together(context.gpu) == 0) break;
    offer.consider(tiling, estimate(context, tiling, geometry));
  }
  return offer;
}

}  // namespace batchmm::cuda
