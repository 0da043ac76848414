// Products with too few columns to fill a vector. Each lane takes another matrix, or another block
// of one long K, so every sum stays in order and no lane is idle.
#pragma once

#include "cpu/kernels/format.hpp"
#include "cpu/kernels/transpose.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

/// At most one vector's worth of matrices.
template <class F>
[[gnu::flatten]] void lane_dots(const LaneDots& arguments) {
  using Vector = typename F::Vector;
  const LaneDots dots = arguments;
  const std::int64_t lanes = dots.extents.batches;
  const std::int64_t rows = dots.extents.rows;
  const std::int64_t columns = dots.extents.columns;
  Vector sums[kMaxDotSide][kMaxDotSide];
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) sums[row][column] = Vector{};
  }

  // Words past the end of K are zero in both operands, which leaves a sum as it is.
  const auto multiply = [&](std::int64_t k, auto... depth) {
    const auto load = [&](auto& words, const char* first, std::int64_t step, std::int64_t ahead) {
      // Each vector of lanes is fetched while the one before it is read; in the order of its
      // addresses, if it has no gaps.
      const bool dense = step == dots.depth * F::kBytes;
      const std::uintptr_t next =
          address(first) + ahead + (dense ? (lanes - 1) * k * F::kBytes : 0);
      load_transposed<F>(words, {first, step, lanes},
                         {next, dense ? F::kVectorDepth * F::kBytes : step}, depth...);
    };
    Vector b[kMaxDotSide][F::kLanes];
    for (int column = 0; column < columns; ++column) {
      load(b[column], at(dots.b, 0, k, column), dots.b.batch, dots.b_ahead);
    }
    for (int row = 0; row < rows; ++row) {
      Vector a[F::kLanes];
      load(a, at(dots.a, 0, row, k), dots.a.batch, dots.a_ahead);
      // Each sum is a chain of dependent steps, so up to four advance together.
      int column = 0;
      const auto advance = [&]<int Count>(std::integral_constant<int, Count>) {
        for (; column + Count <= columns; column += Count) {
          Vector chains[Count];
          BATCHMM_UNROLL
          for (int c = 0; c < Count; ++c) chains[c] = sums[row][column + c];
          BATCHMM_UNROLL
          for (int i = 0; i < F::kLanes; ++i) {
            BATCHMM_UNROLL
            for (int c = 0; c < Count; ++c)
              chains[c] = F::multiply_add(a[i], b[column + c][i], chains[c]);
          }
          BATCHMM_UNROLL
          for (int c = 0; c < Count; ++c) sums[row][column + c] = chains[c];
        }
      };
      advance(std::integral_constant<int, 4>{});
      advance(std::integral_constant<int, 1>{});
    }
  };
  std::int64_t k = 0;
  for (; k + F::kVectorDepth <= dots.depth; k += F::kVectorDepth) multiply(k);
  if (k < dots.depth) multiply(k, dots.depth - k);

  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      const Vector sum = sums[row][column];
      for (int lane = 0; lane < lanes; ++lane) {
        write<typename F::Sum>(at(dots.sums, lane, row, column), sum[lane]);
      }
    }
  }
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
