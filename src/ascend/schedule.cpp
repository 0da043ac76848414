#include "ascend/schedule.hpp"

namespace batchmm::ascend {

std::int64_t slice_length(const Plan& plan) {
  // CANN aligns no slice, but a copy out of NZ can start only at a fractal.
  return plan.operation.options.b_nz ? padded(*plan.tiling.k_per_core) : *plan.tiling.k_per_core;
}

TilePosition tail_split(const Plan& plan) {
  // CANN's planner works out a split for any batch, but its kernels use it only for one.
  if (plan.operation.batches > 1 && plan.overrides.empty()) return {1, 1};
  return {plan.tiling.tail_split_m.value_or(1), plan.tiling.tail_split_n.value_or(1)};
}

TileDeal tile_deal(const Plan& plan) {
  const Operation& op = plan.operation;
  const Tiling& tiling = plan.tiling;
  const TilePosition split = tail_split(plan);
  return {.cores = plan.dealt_cores(),
          .batches = op.batches,
          .row_tiles = ceil_div(op.m, share_m(tiling)),
          .column_tiles = ceil_div(op.n, share_n(tiling)),
          .window = tiling.tile_order == 1 ? 0 : tiling.window.value_or(kWindowTiles),
          .tail_pieces =
              tiling.k_splits ? ceil_div(op.k, slice_length(plan)) : split.row * split.column};
}

BatchDeal batch_deal(const Plan& plan) {
  const Operation& op = plan.operation;
  const Tiling& tiling = plan.tiling;
  const std::int64_t cores = plan.dealt_cores();
  const std::int64_t items = tiling.zero_elems.value_or(op.batches);
  const std::int64_t group =
      tiling.batch_l1.value_or(tiling.vec_batch_per_round.value_or(ceil_div(items, cores)));
  const bool spreads = plan.is_merged() || plan.choice.strategy == Strategy::iter_batch;
  return {.cores = cores,
          .batches = items,
          .group = group,
          .run = tiling.bcast_level ? op.run_length(static_cast<int>(*tiling.bcast_level)) : items,
          .last_group = spreads ? 0 : tiling.vec_last_round.value_or(group)};
}

Schedule::Schedule(const Plan& plan) : cores(plan.dealt_cores()) {
  if (plan.has_tiles()) {
    tiles_ = tile_deal(plan);
    row_tiles = tiles_.row_tiles;
    column_tiles = tiles_.column_tiles;
    rounds = tiles_.rounds();
    tail_pieces = tiles_.tail_pieces;
    tail_cores = tiles_.tail_cores();
    core_use = static_cast<double>(tiles_.tiles()) / cores /
               (static_cast<double>(rounds - 1) + 1.0 / tail_pieces);
    return;
  }
  batches_ = batch_deal(plan);
  group = batches_.group;
  rounds = batches_.rounds();
  for (std::int64_t core = 0; core < cores; ++core) tail_cores += work(rounds - 1, core) ? 1 : 0;
  core_use = static_cast<double>(batches_.batches) / cores /
             static_cast<double>((rounds - 1) * group + batches_.at(rounds - 1, 0).size());
}

std::optional<Work> Schedule::work(std::int64_t round, std::int64_t core) const {
  if (!has_tiles()) {
    const Range share = batches_.at(round, core);
    return share.size() > 0 ? std::optional(Work{share}) : std::nullopt;
  }
  if (round >= tiles_.rounds_of(core)) return std::nullopt;
  const DealtTile dealt = tiles_.at(round, core);
  return Work{{dealt.batch, dealt.batch + 1}, dealt.tile, dealt.piece};
}

std::int64_t Schedule::order_of(std::int64_t batch, const TilePosition& tile) const {
  return tiles_.number_of(batch, tile);
}

Turn Schedule::turn_of(std::int64_t order) const {
  const std::int64_t round = order / cores;
  return {round, order % cores * (round + 1 == rounds ? tail_pieces : 1)};
}

}  // namespace batchmm::ascend
