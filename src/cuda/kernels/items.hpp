// Which parts of the product a block takes, and which part of those a thread or a warp.
#pragma once

#include "cuda/kernels/device.hpp"

namespace batchmm::cuda {

/// Some of Params::outer, as unravel() takes them.
struct Loops {
  const Loop* first;
  int count;

  [[nodiscard]] BATCHMM_DEVICE int size() const { return count; }
  BATCHMM_DEVICE const Loop& operator[](int index) const { return first[index]; }
};

BATCHMM_DEVICE Item describe_item(const Params& p, std::int64_t index) {
  Item item{};
  const auto advance = [&](const Loop& loop, std::int64_t position) {
    BATCHMM_UNROLL()
    for (int operand = 0; operand < kOperandCount; ++operand)
      item.offset[operand] += position * loop.stride[operand];
  };
  const auto take = [&](const Loop& loop, std::int64_t tile, int length) {
    advance(loop, tile * length);
    return static_cast<int>(lesser(length, loop.extent - tile * length));
  };
  const std::int64_t split = index % p.splits;
  const Range steps = even_share(p.steps, p.splits, split);
  item.first_step = static_cast<int>(steps.begin);
  item.steps = static_cast<int>(steps.size());
  item.offset[kC] = split * p.split_stride;
  index /= p.splits;

  const std::int64_t tiles = p.row_tiles * p.column_tiles;
  const TilePosition tile = window_order(index % tiles, p.row_tiles, p.column_tiles, p.window);
  item.rows = take(p.m, tile.row, p.rows);
  item.columns = take(p.n, tile.column, p.columns);
  index /= tiles;
  item.matrices = take(p.group, index % p.groups, p.matrices);
  if (p.batch_loops > 0) unravel(Loops{p.outer, p.batch_loops}, index / p.groups, advance);
  return item;
}

/// A block's even share of the items. Describing one takes several 64-bit divisions, so that is
/// done for many at once, one to a thread, and the results wait in shared memory.
class ItemQueue {
 public:
  /// All threads must call this together.
  BATCHMM_DEVICE explicit ItemQueue(const Params& p)
      : p_(p), size_(static_cast<int>(share().size())) {
    describe(0, kQueuedItems);
    barrier();
  }

  [[nodiscard]] BATCHMM_DEVICE int size() const { return size_; }
  /// `index` is the one reached, or up to kStages later.
  BATCHMM_DEVICE Item operator[](int index) const { return load_shared<Item>(place(index)); }

  /// Call for each index in turn, after a barrier that follows the last use of the item before.
  BATCHMM_DEVICE void reach(int index) const {
    constexpr int kHalf = kQueuedItems / 2;
    if (index % kHalf == 0 && index > 0) describe(index + kHalf, kHalf);
  }

 private:
  [[nodiscard]] BATCHMM_DEVICE Range share() const {
    return even_share(p_.items, block_count(), block_index());
  }

  BATCHMM_DEVICE static int place(unsigned index) {
    return static_cast<int>(index % kQueuedItems) * kBytes<Item>;
  }

  BATCHMM_DEVICE void describe(int first, int count) const {
    // The last warp is the one that a small item most often leaves idle.
    const int index = first + kThreads - 1 - thread_index();
    if (index < least(first + count, size_))
      store_shared(place(index), describe_item(p_, share().begin + index));
  }

  const Params& p_;
  int size_;
};

struct Unit {
  BATCHMM_DEVICE Unit(const Units& units, int index)
      : column(peel(index, units.columns)),
        row(peel(index, units.rows)),
        slice(peel(index, units.slices)),
        matrix(index) {}

  int column, row, slice, matrix;
};

BATCHMM_DEVICE int unit_count(const Units& units, int matrices) {
  return matrices * units.slices.divisor * units.rows.divisor * units.columns.divisor;
}

}  // namespace batchmm::cuda
