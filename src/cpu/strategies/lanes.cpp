#include "cpu/strategies/lanes.hpp"

#include <algorithm>

#include "cpu/strategies/copy.hpp"

namespace batchmm::cpu {
namespace {

std::int64_t tile_side(std::int64_t extent, const VectorUnit& unit) {
  return ceil_div(extent, ceil_div(extent, max_lane_tile_side(unit)));
}

}  // namespace

LaneGroup::LaneGroup(const Job& job, char* scratch, std::int64_t depth,
                     const std::array<std::int64_t, 2>& group_step)
    : job_(job),
      form_(job.plan.product, job.plan.format),
      kernels_(job.plan.format.dot && !form_.pairs ? job.kernels.widening_lanes
                                                   : job.kernels.lanes),
      scratch_(scratch),
      depth_(depth),
      k_step_{job.step(job.plan.product.inner_k(), kA), job.step(job.plan.product.inner_k(), kB)},
      tile_rows_(tile_side(job.plan.product.m.extent, job.plan.format.unit)),
      tile_columns_(tile_side(job.plan.product.n.extent, job.plan.format.unit)) {
  const std::int64_t last_k = round_down(depth - 1, form_.slice_depth);
  lay_out(last_, depth - last_k);
  if (last_k > 0) lay_out(whole_, form_.slice_depth);

  // Each square prefetches a later one of its operand, in this slice, the next, or the next group.
  // Lanes that are far apart compete for a few sets of L1, so then it must be a near one.
  for (const Operand operand : {kA, kB}) {
    auto& whole = whole_.squares[operand];
    auto& last = last_.squares[operand];
    constexpr int kNear = 4;
    const int distance = last_k > 0 ? kNear : std::max(2, last.size());
    const auto link = [&](auto& squares, const auto& following, std::int64_t first,
                          std::int64_t step) {
      for (int i = 0; i < squares.size(); ++i) {
        const int beyond = i + distance - squares.size();
        squares[i].next_from = beyond < 0 ? squares[i + distance].from
                                          : following[beyond % following.size()].from + first +
                                                beyond / following.size() * step;
      }
    };
    const std::int64_t slice_step = form_.slice_depth * k_step_[operand];
    if (last_k == 0) {
      link(last, last, group_step[operand], group_step[operand]);
    } else {
      link(whole, whole, slice_step, slice_step);
      link(last, whole, group_step[operand] - last_k * k_step_[operand], slice_step);
    }
  }
}

void LaneGroup::lay_out(Slice& slice, std::int64_t depth) const {
  const Canonical& product = job_.plan.product;
  const WordFormat& format = job_.plan.format;
  const std::int64_t vector = format.unit.bytes;
  const auto words = [&](std::int64_t elements) {
    return form_.pairs ? ceil_div(elements, 2) : elements;
  };
  char* next = scratch_ + job_.plan.buffers.input[kA].packed_at;
  const auto lay_out_operand = [&](Operand operand) {
    const LaneRuns runs(product, operand, depth, form_.square_depth, form_.pairs);
    const Axis& lines = product.free_axis(operand);
    for (std::int64_t run = 0; run < runs.count; ++run) {
      for (std::int64_t first = 0; first < runs.length; first += form_.square_depth) {
        slice.squares[operand].push_back(
            {run * job_.step(lines, operand) + first * format.element_bytes, 0,
             std::min(form_.square_depth, runs.length - first)});
      }
    }
    const Grid grid{next, 0, product.inner_k().stride[operand] * vector,
                    words(runs.by_lines ? runs.length : lines.stride[operand]) * vector};
    next += runs.count * words(runs.length) * vector;
    return grid;
  };
  slice.product.a = transposed(lay_out_operand(kA));
  slice.product.b = lay_out_operand(kB);
  slice.product.sums = {nullptr, 0, product.n.extent * vector, vector};
  slice.product.depth = depth;
}

void LaneGroup::multiply(const LaneSource (&sources)[2], std::int64_t lanes,
                         const Destination& out) {
  const Canonical& product = job_.plan.product;
  const Buffers& buffers = job_.plan.buffers;
  const std::int64_t count = product.m.extent * product.n.extent;
  char* const total = scratch_ + buffers.lane_sums_at;
  char* const block = scratch_ + buffers.block_sums_at;
  for (std::int64_t k = 0; k < depth_; k += form_.slice_depth) {
    const std::int64_t end = std::min(k + form_.slice_depth, depth_);
    Slice& slice = end == depth_ ? last_ : whole_;
    for (const Operand operand : {kA, kB}) {
      const auto& squares = slice.squares[operand];
      kernels_.to_lanes(sources[operand].data + k * k_step_[operand],
                        sources[operand].offsets.data(), squares.begin(), squares.end(),
                        (operand == kA ? slice.product.a : slice.product.b).data);
    }

    slice.product.sums.data = k < kSumBlock ? total : block;
    slice.product.resumes = k % kSumBlock != 0;
    for (std::int64_t row = 0; row < product.m.extent; row += tile_rows_) {
      const auto& by_columns = kernels_.tile[std::min(tile_rows_, product.m.extent - row) - 1];
      for (std::int64_t column = 0; column < product.n.extent; column += tile_columns_) {
        by_columns[std::min(tile_columns_, product.n.extent - column) - 1](slice.product, row,
                                                                           column);
      }
    }
    if (k >= kSumBlock && (end % kSumBlock == 0 || end == depth_))
      job_.kernels.accumulate(total, block, 0, 1, count * job_.plan.format.lanes);
  }
  kernels_.from_lanes(total, count, lanes, out);
}

}  // namespace batchmm::cpu
