// One thread sums a few rows by four columns with fused multiply-adds.
#pragma once

#include "cuda/kernels/items.hpp"
#include "cuda/kernels/output.hpp"

namespace batchmm::cuda {

template <class T, int kRows>
class ThreadUnit {
 public:
  static constexpr int kLanes = 1;

  /// Adds the unit's slice of one step, whose matrices start at `a_at` and `b_at`.
  template <bool kAAlongK, bool kBAlongK>
  BATCHMM_DEVICE void multiply(const Params& p, const Unit& unit, int a_at, int b_at) {
    const Strip<kRows, kAAlongK> a(p.feed[kA], a_at, unit.row, p.units.rows.divisor, p.rows);
    const Strip<kColumns, kBAlongK> b(p.feed[kB], b_at, unit.column, p.units.columns.divisor,
                                      p.columns);
    BATCHMM_UNROLL(1)
    for (int k = unit.slice * kDepth; k < p.chunk; k += p.units.slices.divisor * kDepth) {
      Sum<T> a_values[kRows][kDepth];
      Sum<T> b_values[kColumns][kDepth];
      a.load(k, a_values);
      b.load(k, b_values);
      BATCHMM_UNROLL()
      for (int step = 0; step < kDepth; ++step) {
        BATCHMM_UNROLL()
        for (int i = 0; i < kRows * kColumns; ++i) {
          sums_[i] = std::fma(a_values[i / kColumns][step], b_values[i % kColumns][step], sums_[i]);
        }
      }
    }
  }

  template <bool kAAlongK, bool kBAlongK>
  BATCHMM_DEVICE void stage(const Params& p, const Unit& unit) const {
    constexpr int kTogether = kBAlongK ? 1 : kDepth;
    const int at = staged_at<T>(p.staging, unit.slice, unit.matrix, 0, 0);
    BATCHMM_UNROLL()
    for (int i = 0; i < kRows; ++i) {
      const int row = position<kAAlongK>(unit.row, p.units.rows.divisor, i);
      if (row >= p.rows) break;
      const int row_at = at + row * p.staging.row_bytes;
      BATCHMM_UNROLL()
      for (int j = 0; j < kColumns; j += kTogether) {
        const int column = position<kBAlongK>(unit.column, p.units.columns.divisor, j);
        Pack<Sum<T>, kTogether> sums;
        BATCHMM_UNROLL()
        for (int e = 0; e < kTogether; ++e) sums.at[e] = sums_[i * kColumns + j + e];
        if (column < p.columns) store_shared(row_at + column * kBytes<Sum<T>>, sums);
      }
    }
  }

 private:
  static constexpr int kColumns = 4;
  /// The elements in one load, along K or across it.
  static constexpr int kDepth = kVectorSums<T>;

  /// The row or column of the item that is the unit's own `index`. Neighbouring units take
  /// neighbouring lines, or neighbouring vectors of a line, and so different banks.
  template <bool kAlongK>
  BATCHMM_DEVICE static int position(int unit, int units, int index) {
    constexpr int kTogether = kAlongK ? 1 : kDepth;
    return (unit + index / kTogether * units) * kTogether + index % kTogether;
  }

  /// A unit's rows of A or columns of B. Those past the last read the last, and are not staged.
  template <int kWidth, bool kAlongK>
  class Strip {
   public:
    BATCHMM_DEVICE Strip(const Feed& feed, int at, int unit, int units, int extent)
        : line_bytes_(feed.line_bytes) {
      BATCHMM_UNROLL()
      for (int i = 0; i < kWidth; ++i) {
        const int place = least(position<kAlongK>(unit, units, i), extent - 1);
        at_[i] = at + (kAlongK ? place * line_bytes_ : (place & -kDepth) * kBytes<T>);
      }
    }

    BATCHMM_DEVICE void load(int k, Sum<T> (&values)[kWidth][kDepth]) const {
      BATCHMM_UNROLL()
      for (int i = 0; i < kWidth; ++i) {
        const int step = i % kDepth;
        const int at = kAlongK ? at_[i] + k * kBytes<T> : at_[i - step] + (k + step) * line_bytes_;
        const auto vector = widened<T, kDepth>(load_shared<Stored<T, kDepth>>(at));
        BATCHMM_UNROLL()
        for (int j = 0; j < kDepth; ++j)
          (kAlongK ? values[i][j] : values[i - step + j][step]) = vector.at[j];
      }
    }

   private:
    int at_[kWidth];
    int line_bytes_;
  };

  Sum<T> sums_[kRows * kColumns]{};
};

}  // namespace batchmm::cuda
