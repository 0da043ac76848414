// The one kernel behind iter_batch, its broadcast form, both full loads and stream_k. A block runs
// through the steps of its items, and its copies stay ahead across the ends of items too.
#pragma once

#include "cuda/kernels/feed.hpp"
#include "cuda/kernels/output.hpp"

namespace batchmm::cuda {

/// Starts the copies of the operands that are not resident, step by step.
template <class T>
class Fetcher {
 public:
  BATCHMM_DEVICE void start_next(const Params& p, const ItemQueue& queue) {
    if (index_ < queue.size()) {
      const Item item = queue[index_];
      // Setting a copy up costs as much as ten of its pieces, so each warp does only one.
      const int operand = thread_index() < p.a_threads ? kA : kB;
      StepCopy<T>(p, item, operand, item.first_step + step_).start(slot_);
      if (++step_ == item.steps) {
        step_ = 0;
        ++index_;
      }
    }
    slot_ = slot_ == kStages - 1 ? 0 : slot_ + 1;
    commit_copies();
  }

  /// That of the step to multiply now, which is also the next to be filled again.
  [[nodiscard]] BATCHMM_DEVICE int oldest_slot() const { return slot_; }

 private:
  int step_ = 0;
  int index_ = 0;
  int slot_ = 0;
};

/// Loads the resident operand, unless the item before had the same one.
template <class T>
BATCHMM_DEVICE void keep_resident(const Params& p, const Item& item, std::int64_t& held_offset,
                                  int& held_width) {
  const int operand = p.feed[kA].resident ? kA : kB;
  const std::int64_t offset = operand == kA ? item.offset[kA] : item.offset[kB];
  const int width = operand == kA ? item.rows : item.columns;
  if (!p.feed[operand].resident || (offset == held_offset && width == held_width)) return;
  held_offset = offset;
  held_width = width;
  BATCHMM_UNROLL(1)
  for (int step = 0; step < p.steps; ++step) StepCopy<T>(p, item, operand, step).start(step);
  commit_copies();
  wait_for_copies<0>();
  barrier();
}

/// An item of several steps has at most one unit for each thread or warp, whose sums stay in
/// `sums` between them.
template <bool kAAlongK, bool kBAlongK, class Sums>
BATCHMM_DEVICE void multiply_step(const Params& p, int matrices, int step, int slot, bool is_last,
                                  Sums& sums) {
  const int units = unit_count(p.units, matrices);
  BATCHMM_UNROLL(1)
  for (int i = thread_index() / Sums::kLanes; i < units;) {
    const Unit unit(p.units, i);
    const auto matrix_at = [&](const Feed& feed) {
      return feed.at + (feed.resident ? step : slot) * feed.slot_bytes +
             unit.matrix * feed.matrix_bytes;
    };
    sums.template multiply<kAAlongK, kBAlongK>(p, unit, matrix_at(p.feed[kA]),
                                               matrix_at(p.feed[kB]));
    if (is_last) sums.template stage<kAAlongK, kBAlongK>(p, unit);
    i += kThreads / Sums::kLanes;
    if (i >= units) break;
    sums = Sums();
  }
}

/// `Sums` is a ThreadUnit or a WarpUnit.
template <class T, class Sums>
BATCHMM_KERNEL(kThreads, kTileBlocks)
void tiles(const BATCHMM_IN_PLACE Params p) {
  const ItemQueue queue(p);
  Fetcher<T> fetcher;
  BATCHMM_UNROLL(1)
  for (int stage = 1; stage < kStages; ++stage) fetcher.start_next(p, queue);
  std::int64_t held_offset = 0;
  int held_width = 0;

  for (int index = 0; index < queue.size(); ++index) {
    const int steps = queue[index].steps;
    const int matrices = queue[index].matrices;
    Sums sums;
    for (int step = 0; step < steps; ++step) {
      wait_for_copies<kStages - 2>();
      barrier();
      fetcher.start_next(p, queue);
      if (step == 0) {
        queue.reach(index);
        keep_resident<T>(p, queue[index], held_offset, held_width);
      }
      with_constants(p.feed[kA].along_k, p.feed[kB].along_k, [&]<bool kAAlongK, bool kBAlongK>() {
        multiply_step<kAAlongK, kBAlongK>(p, matrices, step, fetcher.oldest_slot(),
                                          step == steps - 1, sums);
      });
    }
    barrier();
    write_staged<T>(p, queue[index]);
  }
}

}  // namespace batchmm::cuda
