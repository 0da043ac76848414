// Tiny matrices: a vector of output holds several rows or several matrices, and each step of K
// gathers its operands with one permutation of A and one of B.
#pragma once

#include "cpu/kernels/format.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

/// A stretch of one or two vectors of an operand, from which each lane picks a word.
template <class F, int Vectors>
class Window {
 public:
  explicit Window(std::int64_t elements)
      : low_mask_(mask(elements)), high_mask_(mask(elements - F::kVectorDepth)) {}

  void load(const char* from) {
    // Windows are read in rising order, too densely for the hardware to prefetch far enough ahead.
    constexpr int kAheadBytes = 2048;
    prefetch(address(from) + kAheadBytes);
    if (Vectors * F::kVectorDepth * F::kBytes > kCacheLine)
      prefetch(address(from) + kAheadBytes + kCacheLine);
    low_ = load(from, low_mask_);
    if (Vectors == 2) high_ = load(from + F::kVectorDepth * F::kBytes, high_mask_);
  }

  typename F::Vector pick(U32 index) const {
    if constexpr (F::kDot) {
      return as<typename F::Vector>(Vectors == 1 ? permute_halves(as<F32>(low_), index)
                                                 : permute_halves(low_, high_, index));
    } else {
      return as<typename F::Vector>(Vectors == 1 ? permute(low_, index)
                                                 : permute(low_, high_, index));
    }
  }

  /// The indices of the word that is `k` elements along K, each of `step` bytes, from `first`.
  static U32 word_index(const std::int32_t* first, int k, std::int64_t step) {
    const auto element = [&](int position) {
      const auto offset = static_cast<std::uint32_t>(position * step / (F::kNarrow ? 2 : 4));
      return read<U32>(reinterpret_cast<const char*>(first)) + offset;
    };
    return F::kDot ? element(k) | element(k + 1) << 16 : element(k);
  }

 private:
  static auto mask(std::int64_t elements) {
    const std::int64_t count = elements < 0 ? 0 : smaller(elements, F::kVectorDepth);
    if constexpr (F::kDot) {
      return count;
    } else {
      return F::mask(count);
    }
  }
  using Part = decltype(mask(0));

  static F32 load(const char* from, const Part& part) {
    if constexpr (F::kDot) {
      return F::load_words(from, part);
    } else {
      return as<F32>(F::load(from, part));
    }
  }

  Part low_mask_, high_mask_;
  F32 low_{}, high_{};
};

/// `product.extents.batches` is a multiple of `tables.matrices`. B's window is loaded again for
/// every `BDepth` elements of K.
template <class F, class Out, int Depth, int AVectors, int BVectors, int BDepth>
void merge_as(const Product& product, const MergeTables& tables) {
  using Vector = typename F::Vector;
  using AWindow = Window<F, AVectors>;
  using BWindow = Window<F, BVectors>;
  constexpr int kWordDepth = F::kDot ? 2 : 1;
  constexpr int kWords = (Depth + kWordDepth - 1) / kWordDepth;
  const Grid a = product.a, b = product.b, c = product.out.grid;
  const auto [batches, rows, columns] = product.extents;
  const std::int64_t matrices = tables.matrices;
  const std::int64_t vector_rows = smaller(tables.rows, rows);

  U32 a_index[kWords];
  U32 b_index[kWords];
  BATCHMM_UNROLL
  for (int word = 0; word < kWords; ++word) {
    a_index[word] = AWindow::word_index(tables.a_index, word * kWordDepth, a.column);
    b_index[word] = BWindow::word_index(tables.b_index, word * kWordDepth % BDepth, b.row);
  }
  const auto reach = [=](const Grid& grid, std::int64_t grid_rows, std::int64_t grid_columns) {
    return (at(grid, matrices - 1, grid_rows - 1, grid_columns - 1) - grid.data) / F::kBytes + 1;
  };
  constexpr int kLastBStart = (Depth - 1) / BDepth * BDepth;
  // The last vector of a matrix ends with its last row, and may repeat some of the one before it.
  const std::int64_t last_row = rows - vector_rows;
  const std::int64_t vectors_before_last = (rows - 1) / vector_rows;
  AWindow a_window(reach(a, vector_rows, Depth));
  BWindow b_window(reach(b, smaller(BDepth, Depth), columns));
  BWindow last_b_window(reach(b, Depth - kLastBStart, columns));
  const Mask c_mask = F::mask(matrices * vector_rows * columns);

  const auto pick = [](const auto& window, const U32(&index)[kWords], int word) {
    const Vector picked = window.pick(index[word]);
    // The pair that ends an odd K has a neighbour's element in its second half.
    const bool half = F::kDot && 2 * word + 1 == Depth;
    return half ? as<Vector>(as<U32>(picked) & 0xffffU) : picked;
  };
  const auto multiply_group = [&](std::int64_t batch, std::int64_t vectors) {
    Vector b_words[kWords];
    BATCHMM_UNROLL
    for (int word = 0; word < kWords; ++word) {
      const int k = word * kWordDepth;
      BWindow& window = k < kLastBStart ? b_window : last_b_window;
      if (k % BDepth == 0) window.load(at(b, batch, k, 0));
      b_words[word] = pick(window, b_index, word);
    }
    const auto multiply = [&](const char* from, char* to) {
      a_window.load(from);
      Vector sum{};
      BATCHMM_UNROLL
      for (int step = 0; step < kWords; ++step) {
        const int word = F::kPaired && !F::kDot && (step ^ 1) < Depth ? step ^ 1 : step;
        sum = F::multiply_add(pick(a_window, a_index, word), b_words[word], sum);
      }
      Out::store(to, F::positive_zero(sum), c_mask);
    };
    for (std::int64_t v = 0; v < vectors; ++v)
      multiply(at(a, batch, v * vector_rows, 0), at(c, batch, v * vector_rows, 0));
    multiply(at(a, batch, last_row, 0), at(c, batch, last_row, 0));
  };
  const auto multiply_all = [&](std::int64_t vectors) {
    for (std::int64_t batch = 0; batch < batches; batch += matrices) multiply_group(batch, vectors);
  };
  // A group of one or two vectors takes so few cycles that the inner loop would show.
  if (BDepth >= Depth && vectors_before_last == 0) return multiply_all(0);
  if (BDepth >= Depth && vectors_before_last == 1) return multiply_all(1);
  multiply_all(vectors_before_last);
}

template <class F, int Depth, int Windows>
[[gnu::flatten]] void merge(const Product& product, const MergeTables& tables) {
  constexpr MergeWindows kSizes = kMergeWindows[Windows];
  F::either(product.out.narrow, [&]<class Out>(Out) {
    merge_as<F, Out, Depth, kSizes.a_vectors, kSizes.b_vectors, kSizes.b_depth>(product, tables);
  });
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
