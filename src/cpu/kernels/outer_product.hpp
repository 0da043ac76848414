// K = 1: each row of C is a multiple of B's one row, and is stored from left to right.
#pragma once

#include "cpu/kernels/format.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

template <class F, class Out>
void outer_product_as(const Product product) {
  const auto [batches, rows, columns] = product.extents;
  const std::int64_t whole = columns / F::kLanes * F::kLanes;
  const Mask tail = F::mask(columns - whole);
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    const char* b = at(product.b, batch, 0, 0);
    std::int64_t row = 0;
    const auto multiply_rows = [&]<int Rows>(Constant<Rows>) {
      for (; row + Rows <= rows; row += Rows) {
        typename F::Vector a[Rows];
        BATCHMM_UNROLL
        for (int i = 0; i < Rows; ++i) a[i] = F::load_one(at(product.a, batch, row + i, 0));
        char* c = at(product.out.grid, batch, row, 0);
        const auto multiply = [&](std::int64_t column, auto... mask) {
          const auto b_part = F::load(b + column * F::kBytes, mask...);
          BATCHMM_UNROLL
          for (int i = 0; i < Rows; ++i) {
            const auto sum = F::positive_zero(fma(a[i], b_part, typename F::Vector{}));
            Out::store(c + i * product.out.grid.row + column * Out::kBytes, sum, mask...);
          }
        };
        for (std::int64_t column = 0; column < whole; column += F::kLanes) multiply(column);
        if (whole < columns) multiply(whole, tail);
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
