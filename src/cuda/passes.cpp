#include "cuda/passes.hpp"

#include <algorithm>
#include <bit>

#include "plan/indexing.hpp"

namespace batchmm::cuda {
namespace {

void fill_item(Tiling& tiling, const Canonical& product, std::int64_t elements,
               std::int64_t most_columns) {
  tiling.columns = even_tile(product.n.extent, most_columns);
  tiling.rows = even_tile(product.m.extent, elements / tiling.columns);
  tiling.matrices =
      even_tile(product.inner_batch().extent, elements / tiling.columns / tiling.rows);
}

// Returns the number of elements.
std::int64_t lay_out_as_c(Canonical& product, Operand operand) {
  DenseStrides lay_out{operand};
  lay_out(product.n);
  lay_out(product.m);
  for (int d = 1; d <= product.batch.size(); ++d) lay_out(product.batch.from_end(d));
  return lay_out.elements;
}

}  // namespace

std::int64_t even_tile(std::int64_t extent, std::int64_t most) {
  if (extent <= most) return std::max<std::int64_t>(extent, 1);
  return std::min(most, round_up(ceil_div(extent, ceil_div(extent, most)), 16));
}

Tiling elementwise_tiling(const Canonical& product, Source source, const Gpu& gpu) {
  // Several items for each block even out their shares; large ones have less overhead.
  const std::uint64_t share = output_elements(product) / (4 * kPlainBlocks * gpu.multiprocessors);
  Tiling tiling{.source = source};
  const auto elements = std::clamp<std::int64_t>(std::bit_floor(share), 2048, 16384);
  // Where rows are not aligned, a thread's run goes down as many as eight of them.
  const std::uint64_t rows = std::clamp<std::int64_t>(product.m.extent, 1, 8);
  fill_item(tiling, product, elements, elements / std::bit_ceil(rows));
  return tiling;
}

Canonical to_sums(Canonical product) {
  Arithmetic& arithmetic = product.arithmetic;
  arithmetic.dtype[kC] = sum_dtype(product);
  arithmetic.alpha = 1;
  arithmetic.has_addend = arithmetic.has_bias = false;
  lay_out_as_c(product, kC);
  return product;
}

Pass finishing(const Canonical& product, std::int64_t splits, const Gpu& gpu) {
  Pass pass{product, {}};
  pass.product.arithmetic.dtype[kA] = sum_dtype(product);
  pass.product.k = {{splits, {lay_out_as_c(pass.product, kA)}}};
  pass.product.depth = splits;
  if (splits == 1) {
    pass.tiling = elementwise_tiling(pass.product, Source::stored, gpu);
  } else {
    // A thread has eight loads in flight, so this many slices wait for memory about once.
    pass.tiling.kernel = Kernel::reduce;
    pass.tiling.slices = std::min<std::int64_t>(std::bit_ceil<std::uint64_t>((splits + 7) / 8), 32);
    const std::int64_t elements = kThreads / pass.tiling.slices;
    fill_item(pass.tiling, product, elements, elements);
  }
  return pass;
}

Pass filling(Canonical product, const Gpu& gpu) {
  product.arithmetic.alpha = product.arithmetic.beta = 1;
  return {product, elementwise_tiling(product, Source::zero, gpu)};
}

Pass gathering(Canonical& product, Operand operand, const Gpu& gpu, std::int64_t& bytes) {
  Canonical copy = product;
  copy.arithmetic.dtype.fill(input_dtype(product));
  copy.arithmetic.has_addend = true;
  copy.arithmetic.has_bias = false;
  copy.k = {{0, {}}};
  copy.depth = 0;

  DenseStrides lay_out{operand};
  const auto take = [&](Axis& axis) {
    Axis copied{axis.extent, {}};
    copied.stride[kAddend] = axis.stride[operand];
    lay_out(axis);
    copied.stride[kC] = axis.stride[operand];
    return copied;
  };
  const bool along_k = lies_along_k(product, operand);
  Axis& k = product.k.from_end(1);
  Axis& across = operand == kA ? product.m : product.n;
  copy.n = take(along_k ? k : across);
  lay_out.elements = round_up(lay_out.elements, kVectorBytes / element_bytes(product, operand));
  copy.m = take(along_k ? across : k);
  copy.batch = {{1, {}}};
  copy.batches = 1;
  for (Axes* axes : {&product.k, &product.batch}) {
    for (int d = axes == &product.k ? 2 : 1; d <= axes->size(); ++d) {
      if (axes->from_end(d).stride[operand] == 0) continue;
      if (copy.batches == 1) copy.batch.clear();
      copy.batch.push_back(take(axes->from_end(d)));
      copy.batches *= copy.inner_batch().extent;
    }
  }
  std::reverse(copy.batch.begin(), copy.batch.end());
  // Strides of 0 within a matrix can ask for more than 64 bits count. No memory has that either.
  bytes = std::min(lay_out.elements, INT64_MAX / 16) * element_bytes(product, operand);
  return filling(copy, gpu);
}

}  // namespace batchmm::cuda
