// Multiplies one vector's worth of small matrices, or of blocks of K, side by side in lanes.
#pragma once

#include <array>

#include "cpu/lane_form.hpp"
#include "cpu/strategies/job.hpp"

namespace batchmm::cpu {

/// Where each lane finds its A or its B.
struct LaneSource {
  const char* data;
  std::array<std::int64_t, kMaxVectorBytes / 4> offsets;
};

/// One thread's.
class LaneGroup {
 public:
  /// Each lane sums `depth` products, at most a span. `group_step` is where A's and B's next group
  /// should lie, in bytes, for prefetching.
  LaneGroup(const Job& job, char* scratch, std::int64_t depth,
            const std::array<std::int64_t, 2>& group_step);

  /// Every lane of `sources` is valid. The first `lanes` go to `out` as dense matrices.
  void multiply(const LaneSource (&sources)[2], std::int64_t lanes, const Destination& out);

 private:
  /// How slices of one depth are done.
  struct Slice {
    std::array<SmallVector<LaneSquare, kMaxLaneSquares>, 2> squares;
    LaneProduct product;
  };

  void lay_out(Slice& slice, std::int64_t depth) const;

  const Job& job_;
  const LaneForm form_;
  const LaneKernels& kernels_;
  char* scratch_;
  std::int64_t depth_;
  std::array<std::int64_t, 2> k_step_;
  std::int64_t tile_rows_, tile_columns_;
  Slice whole_, last_;
};

}  // namespace batchmm::cpu
