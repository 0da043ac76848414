// Square transposes in registers.
#pragma once

#include <utility>

#include "cpu/kernels/format.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

// Shuffles are cheapest on whole 16-byte groups of lanes, or within them. So a transpose first
// moves the groups, halving the words that a set of vectors holds, and then zips within the groups.

/// x and y hold lines of `Width` lanes. Gives one half of each of those lines.
template <int Width, int Half, class Vector, int... Lane>
Vector halve_lines(Vector x, Vector y, std::integer_sequence<int, Lane...>) {
  constexpr int kKept = Width / 2;
  return __builtin_shufflevector(x, y, (Lane / kKept * Width + Half * kKept + Lane % kKept)...);
}

template <int Half, class Vector, int... Lane>
Vector zip_within_groups(Vector x, Vector y, std::integer_sequence<int, Lane...>) {
  constexpr int kLanes = sizeof...(Lane);
  constexpr int kGroup = 16 / sizeof(x[0]);
  return __builtin_shufflevector(
      x, y, (Lane % 2 * kLanes + Lane / kGroup * kGroup + (Half * kGroup + Lane % kGroup) / 2)...);
}

/// Calls `use(i, vector)` with the i-th word of every line, for each i below `words` in turn. Words
/// that are not asked for cost nothing.
template <int First = 0, class Vector, int Width>
void for_each_transposed(Vector (&lines)[Width], std::int64_t words, auto use) {
  constexpr int kGroup = 16 / sizeof(lines[0][0]);
  constexpr auto kLanes = std::make_integer_sequence<int, sizeof(Vector) / sizeof(lines[0][0])>{};
  if constexpr (Width > kGroup) {
    Vector low[Width / 2];
    Vector high[Width / 2];
    BATCHMM_UNROLL
    for (int i = 0; i < Width / 2; ++i) {
      const int x = i / kGroup * 2 * kGroup + i % kGroup;
      low[i] = halve_lines<Width, 0>(lines[x], lines[x + kGroup], kLanes);
      high[i] = halve_lines<Width, 1>(lines[x], lines[x + kGroup], kLanes);
    }
    for_each_transposed<First>(low, words, use);
    if (words > First + Width / 2) for_each_transposed<First + Width / 2>(high, words, use);
  } else {
    BATCHMM_UNROLL
    for (int round = 1; round < kGroup; round *= 2) {
      Vector next[kGroup];
      BATCHMM_UNROLL
      for (int i = 0; i < kGroup / 2; ++i) {
        next[2 * i] = zip_within_groups<0>(lines[i], lines[i + kGroup / 2], kLanes);
        next[2 * i + 1] = zip_within_groups<1>(lines[i], lines[i + kGroup / 2], kLanes);
      }
      BATCHMM_UNROLL
      for (int i = 0; i < kGroup; ++i) lines[i] = next[i];
    }
    BATCHMM_UNROLL
    for (int i = 0; i < kGroup; ++i) {
      if (i > 0 && First + i >= words) return;
      use(First + i, lines[i]);
    }
  }
}

/// Gives each lane the one that `Source(lane)` names among those of four vectors.
template <auto Source, class Vector>
Vector shuffle_four(const Vector (&x)[4]) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    constexpr int kTwo = 2 * sizeof...(Lane);
    const Vector low = __builtin_shufflevector(x[0], x[1], Source(Lane) % kTwo...);
    const Vector high = __builtin_shufflevector(x[2], x[3], Source(Lane) % kTwo...);
    return __builtin_shufflevector(low, high, (Lane + Source(Lane) / kTwo * kTwo / 2)...);
  }(std::make_integer_sequence<int, sizeof(Vector) / sizeof(x[0][0])>{});
}

/// One vector of the transpose of a dense matrix that fills up to four.
template <int Rows, int Columns, int Index, class Vector>
Vector small_transpose(const Vector (&matrix)[4]) {
  return shuffle_four<[](int lane) {
    const int element = Index * static_cast<int>(sizeof(Vector) / sizeof(Vector{}[0])) + lane;
    return element % Rows * Columns + element / Rows;
  }>(matrix);
}

/// Lines that are contiguous along K, one for each lane.
struct Lines {
  const char* first;
  std::int64_t step;
  std::int64_t count;  ///< Lanes beyond these repeat the last line.
};

/// Sets each vector to `load(its line)`.
template <class Vector, int Lanes>
void load_lines(Vector (&vectors)[Lanes], Lines lines, auto load) {
  BATCHMM_UNROLL
  for (int i = 0; i < Lanes; ++i) {
    vectors[i] = load(lines.first);
    lines.first = opaque(lines.first + (i + 1 < lines.count ? lines.step : 0));
  }
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
