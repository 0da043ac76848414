// Tiny matrices: a vector of output holds several rows or several matrices, and each step of K
// gathers its operands with one permutation of A and one of B.
#pragma once

#include "cpu/kernels/format.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

/// A stretch of at most `Vectors` vectors of an operand, from which lanes are picked.
template <class F, int Vectors>
class Window {
 public:
  explicit Window(std::int64_t elements)
      : low_mask_(F::mask(elements)),
        high_mask_(F::mask(elements > F::kLanes ? elements - F::kLanes : 0)),
        has_high_(Vectors == 2 && elements > F::kLanes) {}

  void load(const char* from) {
    low_ = as<F32>(F::load(from, low_mask_));
    if (has_high_) high_ = as<F32>(F::load(from + F::kLanes * F::kBytes, high_mask_));
  }

  typename F::Vector pick(U32 index) const {
    return as<typename F::Vector>(Vectors == 1 ? permute(low_, index) : permute(low_, high_, index));
  }

 private:
  Mask low_mask_, high_mask_;
  bool has_high_;
  F32 low_{}, high_{};
};

/// `product.extents.batches` is a multiple of `tables.matrices`.
template <class F, int Depth, int WindowVectors>
[[gnu::flatten]] void merge(const Product& arguments, const MergeTables& tables) {
  using Vector = typename F::Vector;
  constexpr int kIndicesPerElement = sizeof(typename F::Sum) / 4;
  const Product product = arguments;
  const Grid &a = product.a, &b = product.b, &c = product.out.grid;
  const auto [batches, rows, columns] = product.extents;
  const std::int64_t matrices = tables.matrices;
  const std::int64_t vector_rows = tables.rows;
  const bool b_fits_window = tables.b_fits_window;

  U32 a_index[Depth];
  U32 b_index[Depth];
  BATCHMM_UNROLL
  for (int k = 0; k < Depth; ++k) {
    const auto step = [=](std::int64_t bytes) {
      return static_cast<std::uint32_t>(k * bytes / F::kBytes * kIndicesPerElement);
    };
    a_index[k] = read<U32>(reinterpret_cast<const char*>(tables.a_index)) + step(a.column);
    b_index[k] = read<U32>(reinterpret_cast<const char*>(tables.b_index)) + step(b_fits_window ? b.row : 0);
  }

  const auto window = [=](const Grid& grid, std::int64_t grid_rows, std::int64_t grid_columns) {
    return Window<F, WindowVectors>(
        (at(grid, matrices - 1, grid_rows - 1, grid_columns - 1) - grid.data) / F::kBytes + 1);
  };
  const std::int64_t last_row = (rows - 1) / vector_rows * vector_rows;
  auto a_window = window(a, smaller(vector_rows, rows), Depth);
  auto last_a_window = window(a, rows - last_row, Depth);
  auto b_window = window(b, b_fits_window ? Depth : 1, columns);
  const Mask c_mask = F::mask(vector_rows * columns);
  const Mask last_c_mask = F::mask(matrices * (rows - last_row) * columns);

  for (std::int64_t batch = 0; batch < batches; batch += matrices) {
    Vector b_rows[Depth];
    BATCHMM_UNROLL
    for (int k = 0; k < Depth; ++k) {
      if (k == 0 || !b_fits_window) b_window.load(at(b, batch, k, 0));
      b_rows[k] = b_window.pick(b_index[k]);
    }
    const auto multiply = [&](std::int64_t row, auto& a_rows, const Mask& mask) {
      a_rows.load(at(a, batch, row, 0));
      Vector sum{};
      BATCHMM_UNROLL
      for (int step = 0; step < Depth; ++step) {
        const int k = F::kPaired && (step ^ 1) < Depth ? step ^ 1 : step;
        sum = fma(a_rows.pick(a_index[k]), b_rows[k], sum);
      }
      sum = F::positive_zero(sum);
      char* to = at(c, batch, row, 0);
      F::kNarrow&& product.out.narrow ? F::store(to, sum, mask) : F::Sums::store(to, sum, mask);
    };
    for (std::int64_t row = 0; row < last_row; row += vector_rows) multiply(row, a_window, c_mask);
    multiply(last_row, last_a_window, last_c_mask);
  }
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
