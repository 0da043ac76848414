// The batch is the innermost axis, as in a structure of arrays, so each vector in memory already
// has one element of several matrices.
#pragma once

#include "cpu/kernels/format.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

template <class F, class Out, bool SharesA, bool SharesB>
void sum_across_batch(const Product& product, std::int64_t row, std::int64_t column) {
  using Vector = typename F::Vector;
  std::int64_t batch = 0;
  const auto multiply = [&]<int Vectors>(Constant<Vectors>, auto... lanes) {
    Vector sums[Vectors] = {};
    for (std::int64_t step = 0; step < product.depth; ++step) {
      const std::int64_t k = F::kPaired && (step ^ 1) < product.depth ? step ^ 1 : step;
      const char* a = at(product.a, batch, row, k);
      const char* b = at(product.b, batch, k, column);
      BATCHMM_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const auto load = [&](const char* from, bool shared) {
          return shared ? F::load_one(from)
                        : F::load(from + v * F::kLanes * F::kBytes, F::mask(lanes)...);
        };
        sums[v] = fma(load(a, SharesA), load(b, SharesB), sums[v]);
      }
    }
    BATCHMM_UNROLL
    for (Vector& sum : sums) sum = F::positive_zero(sum);
    Out::store_row(at(product.out.grid, batch, row, column), sums, lanes...);
  };
  const std::int64_t batches = product.extents.batches;
  for (; batch + 8 * F::kLanes <= batches; batch += 8 * F::kLanes) multiply(Constant<8>{});
  for (; batch + 2 * F::kLanes <= batches; batch += 2 * F::kLanes) multiply(Constant<2>{});
  for (; batch < batches; batch += F::kLanes) multiply(Constant<1>{}, batches - batch);
}

/// Sums at most one summation block. Along the batch, the output
/// is contiguous, and so are A and B, unless one of them is shared.
template <class F>
[[gnu::flatten]] void across_batch(const Product& arguments) {
  const Product product = arguments;
  const auto for_each_element = [&](auto sum) {
    for (std::int64_t row = 0; row < product.extents.rows; ++row) {
      for (std::int64_t column = 0; column < product.extents.columns; ++column)
        sum(product, row, column);
    }
  };
  F::either(product.out.narrow, [&]<class Out>(Out) {
    if (product.a.batch == 0) return for_each_element(sum_across_batch<F, Out, true, false>);
    if (product.b.batch == 0) return for_each_element(sum_across_batch<F, Out, false, true>);
    for_each_element(sum_across_batch<F, Out, false, false>);
  });
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
