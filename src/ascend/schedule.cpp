#include "ascend/schedule.hpp"

#include <algorithm>

namespace batchmm::ascend {

Schedule::Schedule(const Plan& plan)
    : cores(plan.uses_cube() ? plan.chip.cube_cores : plan.chip.vector_cores), plan_(plan) {
  plan.tiling.m_l1 ? deal_tiles() : deal_batches();
}

void Schedule::deal_tiles() {
  const Operation& op = plan_.operation;
  const Tiling& tiling = plan_.tiling;
  row_tiles = ceil_div(op.m, *tiling.m_l1);
  column_tiles = ceil_div(op.n, *tiling.n_l1);
  const std::int64_t tiles = op.batches * row_tiles * column_tiles;
  rounds = ceil_div(tiles, cores);
  // The planner works out a tail split for any batch, but the kernels use it only for one.
  const std::int64_t split =
      op.batches == 1 ? tiling.tail_split_m.value_or(1) * tiling.tail_split_n.value_or(1) : 1;
  tail_pieces = tiling.k_splits.value_or(split);
  tail_cores = (tiles - (rounds - 1) * cores) * tail_pieces;
  core_use =
      static_cast<double>(tiles) / cores / (static_cast<double>(rounds - 1) + 1.0 / tail_pieces);
}

void Schedule::deal_batches() {
  const Tiling& tiling = plan_.tiling;
  const std::int64_t items = tiling.zero_elems.value_or(plan_.operation.batches);
  group = tiling.batch_l1.value_or(tiling.vec_batch_per_round.value_or(ceil_div(items, cores)));
  rounds = ceil_div(items, group * cores);
  for (std::int64_t core = 0; core < cores; ++core) tail_cores += work(rounds - 1, core) ? 1 : 0;
  const Range longest_tail = batch_share(rounds - 1, 0);
  core_use = static_cast<double>(items) / cores /
             static_cast<double>((rounds - 1) * group + longest_tail.end - longest_tail.begin);
}

// For k_zero these are elements of C, not batches.
Range Schedule::batch_share(std::int64_t round, std::int64_t core) const {
  const Tiling& tiling = plan_.tiling;
  const Strategy strategy = plan_.choice.strategy;
  const std::int64_t first = round * group * cores;
  const std::int64_t left =
      std::min(tiling.zero_elems.value_or(plan_.operation.batches) - first, group * cores);
  Range share{};
  if (strategy == Strategy::merge_batch || strategy == Strategy::iter_batch) {
    share = even_share(left, cores, core);
  } else {
    const std::int64_t length = round + 1 == rounds ? tiling.vec_last_round.value_or(group) : group;
    share = {std::min(core * length, left), std::min((core + 1) * length, left)};
  }
  return {first + share.begin, first + share.end};
}

std::optional<Work> Schedule::work(std::int64_t round, std::int64_t core) const {
  if (!has_tiles()) {
    const Range share = batch_share(round, core);
    return share.begin < share.end ? std::optional(Work{share}) : std::nullopt;
  }
  const bool last = round + 1 == rounds;
  if (last && core >= tail_cores) return std::nullopt;
  const std::int64_t pieces = last ? tail_pieces : 1;
  const std::int64_t tile = round * cores + core / pieces;
  const std::int64_t batch = tile / (row_tiles * column_tiles);
  return Work{{batch, batch + 1},
              window_order(tile % (row_tiles * column_tiles), row_tiles, column_tiles, window()),
              core % pieces};
}

std::int64_t Schedule::order_of(std::int64_t batch, const TilePosition& tile) const {
  return batch * row_tiles * column_tiles + window_index(tile, row_tiles, column_tiles, window());
}

Turn Schedule::turn_of(std::int64_t order) const {
  const std::int64_t round = order / cores;
  return {round, order % cores * (round + 1 == rounds ? tail_pieces : 1)};
}

}  // namespace batchmm::ascend
