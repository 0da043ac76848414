#include "ascend/tune/candidates.hpp"

#include <set>

#include "ascend/kernel_params.hpp"

namespace batchmm::ascend {
namespace {

constexpr std::int64_t kLongestSide = 1024;

// Sides that cut an extent evenly, both tightly and into whole rows of a transfer.
std::set<std::int64_t> sides(std::int64_t extent, const Plan& plan) {
  std::set<std::int64_t> found;
  const auto add = [&](std::int64_t side) {
    found.insert(std::min({side, padded(extent), kLongestSide}));
  };
  for (std::int64_t side = kCube; side <= kLongestSide; side *= 2) {
    add(side);
    add(padded(side * 3 / 2));
  }
  for (std::int64_t parts = 1; parts <= 2 * plan.chip.cube_cores; ++parts) {
    add(padded(ceil_div(extent, parts)));
    add(round_up(ceil_div(extent, parts), plan.operation.elements(kRowBytes)));
  }
  return found;
}

std::vector<Overrides> blocks(const Plan& plan) {
  const Operation& op = plan.operation;
  const Resident resident = plan.tiling.key.resident;
  std::vector<Overrides> all;
  for (const std::int64_t m :
       resident == Resident::a ? std::set{padded(op.m)} : sides(op.m, plan)) {
    for (const std::int64_t n :
         resident == Resident::b ? std::set{padded(op.n)} : sides(op.n, plan)) {
      const bool too_many_tiles =
          plan.tiling.k_splits &&
          op.batches * ceil_div(op.m, m) * ceil_div(op.n, n) > plan.dealt_cores();
      if (m * n * kSumBytes > plan.chip.l0c_bytes || too_many_tiles) continue;
      all.emplace_back(plan.overrides).base_m = m;
      all.back().base_n = n;
    }
  }
  return all;
}

std::vector<Overrides> groups(const Plan& plan) {
  constexpr std::int64_t kMostRounds = 16;
  constexpr std::int64_t kLargestGroup = 1024;
  const std::int64_t share = ceil_div(plan.operation.batches, plan.dealt_cores());
  std::set<std::int64_t> sizes;
  for (std::int64_t size = 1; size <= std::min(share, kLargestGroup); size += ceil_div(size, 4))
    sizes.insert(size);
  for (std::int64_t rounds = 1; rounds <= kMostRounds; ++rounds)
    sizes.insert(std::min(ceil_div(share, rounds), kLargestGroup));
  std::vector<Overrides> all;
  for (const std::int64_t size : sizes) {
    for (const std::int64_t copies : {kDoubleBuffer, kQuadBuffer}) {
      all.emplace_back(plan.overrides).batch_l1 = size;
      all.back().l1_buffers = copies;
      if (!plan.is_merged()) continue;
      // CANN's depth is limited by the number of groups, which has nothing to do with K.
      all.push_back(all.back());
      all.back().k_l1 = std::min(padded(plan.operation.k), plan.operation.elements(kL2LineBytes));
    }
  }
  return all;
}

}  // namespace

std::vector<Overrides> grid(const Plan& plan) {
  if (!plan.uses_cube()) return {};
  return plan.has_tiles() ? blocks(plan) : groups(plan);
}

std::optional<Overrides> with_split_tail(const Plan& plan) {
  if (!plan.has_tiles() || plan.tiling.k_splits) return std::nullopt;
  const CubeParams p = cube_params(plan);
  const std::int64_t spare = p.tiles.cores / (p.tiles.tail_cores() / p.tiles.tail_pieces);
  if (p.tiles.rounds() == 1 || spare < 2) return std::nullopt;
  const Resident resident = plan.tiling.key.resident;
  // The smallest piece, and of those the squarest, which loads least.
  std::pair best(INT64_MAX, INT64_MAX);
  Overrides split = plan.overrides;
  for (std::int64_t rows = 1; rows <= (resident == Resident::a ? 1 : spare); ++rows) {
    const std::int64_t m = padded(ceil_div(p.share_m, rows));
    const std::int64_t n = padded(ceil_div(p.share_n, resident == Resident::b ? 1 : spare / rows));
    if (std::pair(m * n, m + n) >= best) continue;
    best = {m * n, m + n};
    if (resident != Resident::a) split.tail_split_m = ceil_div(p.share_m, m);
    if (resident != Resident::b) split.tail_split_n = ceil_div(p.share_n, n);
  }
  return split;
}

std::vector<Overrides> neighbours(const Plan& plan) {
  if (!plan.uses_cube()) return {};
  const Tiling& tiling = plan.tiling;
  const CubeParams p = cube_params(plan);
  std::vector<Overrides> all;
  const auto vary = [&](Setting Overrides::*field, std::int64_t now,
                        std::initializer_list<std::int64_t> values) {
    for (const std::int64_t value : values) {
      if (value != now) all.emplace_back(plan.overrides).*field = value;
    }
  };
  vary(&Overrides::fixpipe, static_cast<std::int64_t>(tiling.key.fixpipe), {0, 2});
  if (tiling.k_l1) {
    vary(&Overrides::k_l1, p.k_l1,
         {padded(p.k_l1 / 2), padded(p.k_l1 / 4), std::min(2 * p.k_l1, padded(p.k))});
  }
  vary(&Overrides::l1_buffers, p.l1_buffers, {kDoubleBuffer, 3, kQuadBuffer});
  if (!plan.is_merged()) vary(&Overrides::unit_flag, p.unit_flag ? 1 : 0, {0, 1});
  vary(&Overrides::base_k, p.base_k, {padded(p.base_k / 2)});
  if (plan.operation.footprint() >= plan.chip.l2_bytes)
    vary(&Overrides::l2_bypass, *tiling.l2_bypass, {0, 1, 2, 3});
  if (!plan.has_tiles()) {
    vary(&Overrides::batch_l1, *tiling.batch_l1,
         {ceil_div(*tiling.batch_l1, 2), 2 * *tiling.batch_l1});
    if (!plan.is_merged()) vary(&Overrides::batch_out, p.batch_out, {ceil_div(p.batch_out, 2)});
  } else if (tiling.k_splits) {
    vary(&Overrides::k_splits, *tiling.k_splits, {ceil_div(*tiling.k_splits, 2)});
  } else if (p.tiles.row_tiles > kWindowTiles && p.tiles.column_tiles > 1) {
    vary(&Overrides::window, p.tiles.window, {kWindowTiles / 2, 2 * kWindowTiles});
  }
  return all;
}

}  // namespace batchmm::ascend
