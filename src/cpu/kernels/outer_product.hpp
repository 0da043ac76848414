// K = 1: each row of C is a multiple of B's one row, and is stored from left to right.
#pragma once

#include "cpu/kernels/format.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

template <class F, class Out>
void outer_product_as(const Product product) {
  const auto [batches, rows, columns] = product.extents;
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    const char* b = at(product.b, batch, 0, 0);
    std::int64_t row = 0;
    const auto multiply_rows = [&]<int Rows>(Constant<Rows>) {
      for (; row + Rows <= rows; row += Rows) {
        typename F::Vector a[Rows];
        BATCHMM_UNROLL
        for (int i = 0; i < Rows; ++i) a[i] = F::load_one(at(product.a, batch, row + i, 0));
        char* c = at(product.out.grid, batch, row, 0);
        std::int64_t column = 0;
        const auto multiply = [&]<int Vectors>(Constant<Vectors>, auto... lanes) {
          typename F::Vector b_part[Vectors];
          BATCHMM_UNROLL
          for (int v = 0; v < Vectors; ++v)
            b_part[v] = F::load(b + (column + v * F::kLanes) * F::kBytes, F::mask(lanes)...);
          BATCHMM_UNROLL
          for (int i = 0; i < Rows; ++i) {
            typename F::Vector sums[Vectors];
            BATCHMM_UNROLL
            for (int v = 0; v < Vectors; ++v)
              sums[v] = F::positive_zero(fma(a[i], b_part[v], typename F::Vector{}));
            Out::store_row(c + i * product.out.grid.row + column * Out::kBytes, sums, lanes...);
          }
        };
        for (; column + 2 * F::kLanes <= columns; column += 2 * F::kLanes) multiply(Constant<2>{});
        for (; column < columns; column += F::kLanes) multiply(Constant<1>{}, columns - column);
      }
    };
    // Widening B costs as much as the rest of the work, unless a few rows share it.
    if (F::kNarrow) multiply_rows(Constant<4>{});
    multiply_rows(Constant<1>{});
  }
}

template <class F>
[[gnu::flatten]] void outer_product(const Product& product) {
  F::either(product.out.narrow, [&]<class Out>(Out) { outer_product_as<F, Out>(product); });
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
