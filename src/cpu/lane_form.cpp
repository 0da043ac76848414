#include "cpu/lane_form.hpp"

#include <algorithm>
#include <bit>

namespace batchmm::cpu {

LaneRuns::LaneRuns(const Canonical& product, Operand operand, std::int64_t depth,
                   std::int64_t square_depth, bool pairs) {
  const Axis& lines = product.free_axis(operand);
  const std::int64_t k_stride = product.inner_k().stride[operand];
  const std::int64_t reach =
      (lines.extent - 1) * lines.stride[operand] + (depth - 1) * k_stride + 1;
  const bool pairs_would_straddle = pairs && (depth % 2 != 0 || lines.stride[operand] % 2 != 0);
  by_lines = pairs_would_straddle ||
             (k_stride == 1 &&
              lines.extent * ceil_div(depth, square_depth) <= ceil_div(reach, square_depth));
  count = by_lines ? lines.extent : 1;
  length = by_lines ? depth : reach;
  squares = count * ceil_div(length, square_depth);
}

LaneForm::LaneForm(const Canonical& product, const WordFormat& format) {
  const std::int64_t block = std::min(product.depth, kSumBlock);
  // Short lines of an odd length are cheaper to widen as one run than to pair one by one.
  const auto stays_paired = [&](Operand operand) {
    const bool even = product.depth % 2 == 0 && product.free_axis(operand).stride[operand] % 2 == 0;
    return product.inner_k().stride[operand] == 1 && (even || product.depth > format.lanes);
  };
  pairs = format.dot && stays_paired(kA) && stays_paired(kB);
  square_depth = pairs ? format.vector_depth() : format.lanes;
  const auto squares_for = [&](std::int64_t depth) {
    return LaneRuns(product, kA, depth, square_depth, pairs).squares +
           LaneRuns(product, kB, depth, square_depth, pairs).squares;
  };
  slice_depth = block;
  // Short slices let one be transposed while the last is multiplied; long ones spread its cost.
  constexpr std::int64_t kSliceSquares = 8;
  if (block > square_depth && squares_for(block) > 2 * kSliceSquares) {
    slice_depth = square_depth * std::bit_floor(std::max<std::uint64_t>(
                                     kSliceSquares / squares_for(square_depth),
                                     2 * squares_for(square_depth) <= kMaxLaneSquares ? 2 : 1));
    slice_depth = std::min(slice_depth, block);
  }
  // If the last slice is odd, lines that overlap can no longer share their pairs.
  squares = std::max(squares_for(slice_depth), squares_for((product.depth - 1) % slice_depth + 1));
}

}  // namespace batchmm::cpu
