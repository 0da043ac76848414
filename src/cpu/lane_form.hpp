// How A and B are cut up to be transposed into lane form (see kernels/lanes.hpp).
#pragma once

#include <cstdint>

#include "cpu/tiling.hpp"

namespace batchmm::cpu {

/// A slice of A and B in lane form takes at most this many square transposes, and stays in L1.
inline constexpr int kMaxLaneSquares = 32;
/// Likewise for the sums.
inline constexpr std::int64_t kMaxLaneSums = 256;

/// One operand's part of a slice of K: runs of adjacent elements, with any gaps that they have.
struct LaneRuns {
  LaneRuns(const Canonical& product, Operand operand, std::int64_t depth, std::int64_t square_depth,
           bool pairs);

  bool by_lines;  ///< Each line is a run. Otherwise there is one.
  std::int64_t count, length;
  std::int64_t squares;  ///< In all.
};

struct LaneForm {
  /// The product has one K, no negative stride, and at most kMaxLaneSums elements in a matrix of C.
  LaneForm(const Canonical& product, const WordFormat& format);

  [[nodiscard]] bool fits() const { return squares <= kMaxLaneSquares; }

  bool pairs;                 ///< Words stay pairs; otherwise bf16 is widened.
  std::int64_t square_depth;  ///< The elements of each lane in one square.
  std::int64_t slice_depth;   ///< All of K, or a divisor of the summation block.
  std::int64_t squares;       ///< The most in one slice of A and B.
};

}  // namespace batchmm::cpu
