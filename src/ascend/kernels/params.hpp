// What the host tells each kernel: plain values, passed by copy. Sizes and strides count elements
// unless their names say bytes.
#pragma once

#include "ascend/chips/hardware.hpp"
#include "ascend/kernels/dealing.hpp"

namespace batchmm::ascend {

// NOLINTBEGIN(modernize-avoid-c-arrays): device code has no std::array

/// Where one of a buffer's rotating copies lies.
struct Slots {
  std::int64_t address;
  std::int64_t stride_bytes;  ///< 0 for something that is loaded once and stays.
  std::int64_t bytes;         ///< Of one copy.
};

/// A or B. A *line* is a row of A or a column of B.
struct OperandParams {
  std::int64_t lines;
  std::int64_t row_stride;  ///< Between rows as they are stored.
  std::int64_t level_stride[kBatchLevels];
  std::int64_t group_stride;  ///< Between the matrices of one group; 0 if they share one.
  std::int64_t tile_lines;    ///< Of one job,
  std::int64_t block_lines;   ///< and of one Mmad.
  /// If not 0, a group's matrices are stacked into one, each taking this many lines.
  std::int64_t merged_lines;
  Slots l1, l0;
  bool along_k;  ///< K is its contiguous axis.
  bool nz, bypasses_l2;
};

/// Of a bias or an addend.
enum class TermType : std::int32_t { none, as_inputs, f32 };

/// How results leave L0C.
enum class Route : std::int32_t {
  to_memory,
  to_each_ub_in_turn,  ///< A whole block to one vector core, and the next to the other.
  to_both_ubs          ///< Half of a block's rows to each, which works only for f32.
};

struct CubeParams {
  OperandParams a, b;
  std::int64_t k, k_l1, base_k;
  /// Long sums go to memory in pieces of this length, the last taking the remainder too.
  std::int64_t sum_length;
  std::int64_t levels[kBatchLevels];

  TileDeal tiles;
  std::int64_t share_m, share_n;  ///< What a core is dealt at once: one tile, or a patch of them.
  std::int64_t tail_split_m, tail_split_n;
  std::int64_t k_per_core;    ///< 0 unless K is split over cores.
  std::int64_t partial_row;   ///< Then a partial tile's rows are padded to a multiple of this,
  std::int64_t partial_size;  ///< and each core has this much of the workspace.

  BatchDeal groups;
  std::int64_t batch_l1, batch_l0, batch_out;

  std::int64_t bias_stride;  ///< Between batches.
  Slots bias_l1, bias_table, l0c, ub;
  std::int32_t l1_buffers, l0_buffers, l0c_buffers, ub_buffers;
  TermType bias;
  Route route;
  bool unit_flag, hf32;
};

/// The tensors of an element-wise pass.
enum SweepOperand : std::int32_t { kTarget, kSource, kSweptAddend, kSweptBias, kSweepOperands };

struct SweepAxis {
  std::int64_t extent;
  std::int64_t stride[kSweepOperands];
};

/// Nested loops, outermost first.
struct SweepAxes {
  SweepAxis axis[kBatchLevels + 2];
  std::int32_t count;

  [[nodiscard]] BATCHMM_HOST_DEVICE constexpr std::int64_t positions() const {
    std::int64_t product = 1;
    for (std::int32_t i = 0; i < count; ++i) product *= axis[i].extent;
    return product;
  }
  [[nodiscard]] BATCHMM_HOST_DEVICE constexpr std::int64_t offset(std::int64_t index,
                                                                  SweepOperand operand) const {
    std::int64_t sum = 0;
    for (std::int32_t i = count - 1; i >= 0; --i) {
      sum += index % axis[i].extent * axis[i].stride[operand];
      index /= axis[i].extent;
    }
    return sum;
  }
};

/// An element-wise pass in pieces that one transfer can move: rows of contiguous columns.
struct Sweep {
  SweepAxes outer;
  SweepAxis rows;
  std::int64_t columns;
  std::int64_t origin[kSweepOperands];  ///< Not 0 if an axis is walked backward.
  std::int64_t piece_rows, piece_columns;
  std::int64_t ub_bytes;

  [[nodiscard]] BATCHMM_HOST_DEVICE constexpr std::int64_t pieces() const {
    return outer.positions() * ceil_div(rows.extent, piece_rows) * ceil_div(columns, piece_columns);
  }
};

struct EpilogueParams {
  Sweep sweep;
  SweepAxes summed;
  float alpha, beta;
  TermType addend, bias;
};

struct ZeroParams {
  BatchDeal elements;
  std::int64_t ub_bytes;
};

struct OuterProductParams {
  BatchDeal groups;
  std::int64_t m, n;
  /// What UB holds at once: some whole batches, or part of one.
  std::int64_t pass_batches, pass_rows, pass_columns;
  Slots a, b, spread_a, c;
};

// NOLINTEND(modernize-avoid-c-arrays)

/// The summing kernels cut UB into this many units, each of which holds one piece in f32.
inline constexpr std::int64_t kSummerUnits = 8;
BATCHMM_HOST_DEVICE constexpr std::int64_t summer_unit_bytes(std::int64_t ub_bytes) {
  return round_down(ub_bytes / kSummerUnits, kSumRowBytes);
}

}  // namespace batchmm::ascend
