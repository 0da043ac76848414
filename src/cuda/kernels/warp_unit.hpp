// One warp sums a square of C on the tensor cores. The PTX manual, under mma.m16n8k16, says which
// lane holds which element.
#pragma once

#include "cuda/kernels/items.hpp"
#include "cuda/kernels/output.hpp"

namespace batchmm::cuda {

template <class T, int kSide>
class WarpUnit {
 public:
  static constexpr int kLanes = kWarp;

  /// Adds the unit's slice of one step, whose matrices start at `a_at` and `b_at`.
  template <bool kAAlongK, bool kBAlongK>
  BATCHMM_DEVICE void multiply(const Params& p, const Unit& unit, int a_at, int b_at) {
    const Strip<kA, kAAlongK> a(p.feed[kA], a_at, unit.row, p.rows);
    const Strip<kB, kBAlongK> b(p.feed[kB], b_at, unit.column, p.columns);
    BATCHMM_UNROLL(1)
    for (int k = unit.slice * kSquare; k < p.chunk; k += p.units.slices.divisor * kSquare) {
      Words a_squares[kSquares];
      Words b_squares[kSquares];
      a.load(k, a_squares);
      b.load(k, b_squares);
      BATCHMM_UNROLL()
      for (int i = 0; i < kSquares; ++i) {
        BATCHMM_UNROLL()
        for (int j = 0; j < 2 * kSquares; ++j) {
          const Words& square = b_squares[j / 2];
          multiply_fragments<T>(sums_[i][j], a_squares[i], square.at[j % 2 * 2],
                                square.at[j % 2 * 2 + 1]);
        }
      }
    }
  }

  template <bool, bool>
  BATCHMM_DEVICE void stage(const Params& p, const Unit& unit) const {
    const int lane = thread_index() % kWarp;
    const int row = unit.row * kSide + lane / 4;
    const int column = unit.column * kSide + lane % 4 * 2;
    const int at = staged_at<T>(p.staging, unit.slice, unit.matrix, row, column);
    BATCHMM_UNROLL()
    for (int i = 0; i < 2 * kSquares; ++i) {
      if (row + i * kHalf >= p.rows) break;
      BATCHMM_UNROLL()
      for (int j = 0; j < 2 * kSquares; ++j) {
        const float* pair = sums_[i / 2][j].at + i % 2 * 2;
        if (column + j * kHalf < p.columns) {
          store_shared(at + kHalf * (i * p.staging.row_bytes + j * kBytes<float>),
                       Pack<float, 2>{pair[0], pair[1]});
        }
      }
    }
  }

 private:
  static constexpr int kSquare = 16;
  static constexpr int kHalf = kSquare / 2;
  static constexpr int kSquares = kSide / kSquare;

  /// A unit's rows of A or columns of B. Those past the last read the last, and are not staged.
  /// Eight lanes point to each quarter of a square, in the order in which the multiplication takes
  /// them: A's go down the rows first, and B's along K.
  template <Operand kOperand, bool kAlongK>
  class Strip {
   public:
    BATCHMM_DEVICE Strip(const Feed& feed, int at, int unit, int extent)
        : k_bytes_(kAlongK ? kBytes<T> : feed.line_bytes) {
      const int lane = thread_index() % kWarp;
      const int first_way = lane & kHalf;
      const int second_way = lane / kSquare * kHalf;
      const int k = (kOperand == kA ? second_way : first_way) + (kAlongK ? 0 : lane % kHalf);
      const int across = (kOperand == kA ? first_way : second_way) + lane % kHalf;
      BATCHMM_UNROLL()
      for (int i = 0; i < kSquares; ++i) {
        const int place = least(unit * kSide + i * kSquare + across, extent - 1);
        at_[i] =
            at + k * k_bytes_ + (kAlongK ? place * feed.line_bytes : (place & -kHalf) * kBytes<T>);
      }
    }

    BATCHMM_DEVICE void load(int k, Words (&squares)[kSquares]) const {
      BATCHMM_UNROLL()
      for (int i = 0; i < kSquares; ++i)
        squares[i] = load_fragments<!kAlongK>(at_[i] + k * k_bytes_);
    }

   private:
    int at_[kSquares];
    int k_bytes_;
  };

  Pack<float, 4> sums_[kSquares][2 * kSquares]{};
};

}  // namespace batchmm::cuda
