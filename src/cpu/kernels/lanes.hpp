// Products with too few columns to fill a vector. Each lane takes another matrix, or another block
// of one long K, so every sum stays in order and no lane is idle. Operands are first transposed
// into *lane form*, where each of their words has become a whole vector.
#pragma once

#include "cpu/kernels/format.hpp"
#include "cpu/kernels/transpose.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

template <class F>
[[gnu::flatten]] void to_lanes(const char* first, const std::int64_t* lane_offsets,
                               const LaneSquare* square, const LaneSquare* end, char* to) {
  for (; square != end; ++square) {
    const char* from = opaque(first + square->from);
    const std::uintptr_t ahead = opaque(address(first) + square->next_from);
    const auto copy = [&](auto... count) {
      // Otherwise the compiler copies all the offsets to the stack.
      const std::int64_t* offsets = opaque(lane_offsets);
      typename F::Vector lines[F::kLanes];
      BATCHMM_UNROLL
      for (int lane = 0; lane < F::kLanes; ++lane) {
        const std::int64_t offset = opaque(offsets[lane]);
        prefetch(ahead + offset);
        lines[lane] = F::load_unordered(from + offset, count...);
      }
      const std::int64_t elements = F::or_whole_vector(count...);
      const std::int64_t words = F::kDot ? F::words(elements) : elements;
      for_each_transposed(lines, words,
                          [&](int i, auto word) { write(to + i * kUnit.bytes, word); });
      to += words * kUnit.bytes;
    };
    square->elements == F::kVectorDepth ? copy() : copy(square->elements);
  }
}

template <class F, int Rows, int Columns>
[[gnu::flatten]] void lane_tile(const LaneProduct& product, std::int64_t row, std::int64_t column) {
  using Vector = typename F::Vector;
  const Grid a = product.a, b = product.b, c = product.sums;
  const auto for_each = [&](auto function) {
    BATCHMM_UNROLL
    for (int i = 0; i < Rows; ++i) {
      BATCHMM_UNROLL
      for (int j = 0; j < Columns; ++j) function(i, j);
    }
  };
  Vector sums[Rows][Columns] = {};
  char* const out = at(c, 0, row, column);
  const auto place = [&](int i, int j) { return out + i * c.row + j * kUnit.bytes; };
  if (product.resumes) for_each([&](int i, int j) { sums[i][j] = read<Vector>(place(i, j)); });

  const char* a_word = at(a, 0, row, 0);
  const char* b_word = at(b, 0, 0, column);
  const auto step = [&](int k) {
    Vector a_words[Rows];
    Vector b_words[Columns];
    for_each([&](int i, int j) {
      if (j == 0) a_words[i] = in_register(read<Vector>(a_word + k * a.column + i * a.row));
      if (i == 0) b_words[j] = in_register(read<Vector>(b_word + k * b.row + j * b.column));
      sums[i][j] = F::multiply_add(a_words[i], b_words[j], sums[i][j]);
    });
  };
  constexpr int kSteps = F::kPaired && !F::kDot ? 2 : 1;
  std::int64_t left = F::kDot ? F::words(product.depth) : product.depth;
  for (; left >= kSteps; left -= kSteps) {
    if (kSteps == 2) step(1);
    step(0);
    a_word = opaque(a_word + kSteps * a.column);
    b_word = opaque(b_word + kSteps * b.row);
  }
  if (kSteps == 2 && left > 0) step(0);
  for_each([&](int i, int j) { write(place(i, j), sums[i][j]); });
}

/// Writes each of the first `lanes` lanes of `count` vectors as one run of elements.
template <class F>
[[gnu::flatten]] void from_lanes(const char* sums, std::int64_t count, std::int64_t lanes,
                                 const Destination& destination) {
  using Vector = typename F::Vector;
  const Grid out = destination.grid;
  const auto load = [&](std::int64_t i) {
    return F::positive_zero(read<Vector>(sums + i * kUnit.bytes));
  };
  F::either(destination.narrow, [&]<class Out>(Out) {
    if (count == 1 && out.batch == Out::kBytes)
      return Out::store(out.data, load(0), F::mask(lanes));
    for (std::int64_t first = 0; first < count; first += F::kLanes) {
      const Mask mask = F::mask(count - first);
      Vector lines[F::kLanes];
      BATCHMM_UNROLL
      for (int i = 0; i < F::kLanes; ++i) lines[i] = load(first + i);
      char* to = out.data + first * Out::kBytes;
      for_each_transposed(lines, lanes, [&](int, Vector run) {
        Out::store(to, run, mask);
        to += out.batch;
      });
    }
  });
}

template <class F>
constexpr LaneKernels make_lane_kernels() {
  LaneKernels kernels{to_lanes<F>, {}, from_lanes<F>};
  count_to<max_lane_tile_side(kUnit)>([&]<int Rows>() {
    count_to<max_lane_tile_side(kUnit)>(
        [&]<int Columns>() { kernels.tile[Rows - 1][Columns - 1] = lane_tile<F, Rows, Columns>; });
  });
  return kernels;
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
