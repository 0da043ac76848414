#include "cpu/rules/blocking.hpp"

#include <algorithm>
#include <bit>

namespace batchmm::cpu {
namespace {

// Below this balance, smaller blocks cost less than the waiting that they save.
constexpr std::int64_t kGoodBalancePercent = 94;

std::int64_t tile_rows(const Context& context, const Tiling& tiling) {
  if (tiling.nest == Nest::merged) return tiling.vector_rows;
  if (tiling.nest != Nest::blocks) return 1;
  if (tiling.b_feed == Feed::transposed) return max_transposing_rows(context.format.unit);
  return max_tile_rows(context.format.unit, static_cast<int>(tiling.strip_vectors));
}

// As balance_percent, but a last block that is smaller than the others counts as what it is.
std::int64_t block_balance_percent(const Context& context, const Tiling& tiling) {
  const std::int64_t m_blocks = ceil_div(context.m, tiling.m_block);
  const std::int64_t n_blocks = ceil_div(context.n, tiling.n_block);
  const std::int64_t units = context.batches * m_blocks * n_blocks;
  const std::int64_t longest = ceil_div(units, context.threads);
  if (longest >= m_blocks * n_blocks) return balance_percent(units, context.threads);
  const double work = static_cast<double>(context.batches * context.m * context.n);
  return static_cast<std::int64_t>(100 * work / context.threads / longest / tiling.m_block / tiling.n_block);
}

void balance(const Context& context, Tiling& tiling, Split first) {
  Tiling trial = tiling;
  std::int64_t best = block_balance_percent(context, tiling);
  const auto shrink = [&](Split side) {
    const bool rows = side == Split::rows;
    const std::int64_t extent = rows ? context.m : context.n;
    const std::int64_t granule = rows ? tile_rows(context, tiling) : context.format.lanes;
    std::int64_t& block = rows ? trial.m_block : trial.n_block;
    if (block <= granule) return false;
    block = even_block(extent, block - 1, granule);
    return true;
  };
  const Split second = first == Split::rows ? Split::columns : Split::rows;
  while (best < kGoodBalancePercent) {
    // A thin block re-reads the other operand often, so past this aspect the other side gives way.
    constexpr std::int64_t kMaxAspect = 16;
    const bool thin = first == Split::rows ? trial.m_block * kMaxAspect < trial.n_block
                                           : trial.n_block * kMaxAspect < trial.m_block;
    if (!(thin ? shrink(second) || shrink(first) : shrink(first) || shrink(second))) return;
    const std::int64_t percent = block_balance_percent(context, trial);
    if (percent > best) {
      best = percent;
      tiling = trial;
    }
  }
}

}  // namespace

std::int64_t even_block(std::int64_t extent, std::int64_t limit, std::int64_t granule) {
  if (extent <= std::max(limit, granule)) return extent;
  const std::int64_t granules = ceil_div(extent, granule);
  const std::int64_t blocks = ceil_div(granules, std::max<std::int64_t>(limit / granule, 1));
  return ceil_div(granules, blocks) * granule;
}

std::int64_t best_strip_vectors(const Context& context, std::int64_t rows, std::int64_t columns) {
  const std::int64_t vectors = ceil_div(columns, context.format.lanes);
  // Issue slots, at two a cycle, before a sum can take its next step.
  const double latency = context.format.dot ? 12 : 8;
  std::int64_t best = 1;
  double least = 0;
  for (int width = 1; width <= std::min<std::int64_t>(vectors, kMaxTileVectors); ++width) {
    const auto strips = static_cast<double>(ceil_div(vectors, width));
    const auto row_tiles = static_cast<double>(ceil_div(rows, max_tile_rows(context.format.unit, width)));
    const double multiplies = static_cast<double>(rows) * vectors;
    const double loads = rows * strips + vectors * row_tiles;
    // Among widths that keep the multipliers equally busy, fewer loads win.
    const double slots = std::max({multiplies, loads, latency * strips * row_tiles}) + loads / 8;
    if (width == 1 || slots < least) {
      least = slots;
      best = width;
    }
  }
  return best;
}

void set_blocks(const Context& context, Tiling& tiling, std::int64_t max_rows, std::int64_t max_columns) {
  tiling.strip_vectors =
      best_strip_vectors(context, std::min(context.m, max_rows), std::min(context.n, max_columns));
  tiling.m_block = even_block(context.m, max_rows, tile_rows(context, tiling));
  tiling.n_block = even_block(context.n, max_columns, tiling.strip_vectors * context.format.lanes);
}

std::int64_t streaming_lines(const Context& context, std::int64_t other_lines) {
  const std::int64_t sums = context.k > kSumBlock ? other_lines * context.format.word_bytes : 0;
  return context.block_budget() / std::max({context.chunk_line_bytes(), sums, kCacheLine});
}

std::int64_t tall_block_rows(const Context& context, std::int64_t columns) {
  return 2 * streaming_lines(context, columns);
}

void choose_feeds(const Context& context, Tiling& tiling) {
  tiling.a_feed = context.reads_a_in_place() ? Feed::in_place : Feed::packed;
  const bool one_pass = context.m <= context.streaming_rows();
  const bool small = context.word_bytes(kB) <= context.machine.l1_bytes / 8;
  tiling.b_feed = context.reads_b_in_place() && (small || !one_pass) ? Feed::in_place
                  : one_pass                                         ? context.streaming_feed()
                                                                     : Feed::packed;
}

void keep_resident(const Context& context, Tiling& tiling, Operand kept) {
  if (kept == kB) {
    tiling.b_feed = Feed::resident;
    return set_blocks(context, tiling, streaming_lines(context, context.n), context.n);
  }
  if (tiling.a_feed == Feed::packed) tiling.a_feed = Feed::resident;
  if (tiling.b_feed == context.streaming_feed()) return stream_b(context, tiling);
  set_blocks(context, tiling, context.m, streaming_lines(context, context.m));
}

void stream_b(const Context& context, Tiling& tiling) {
  const WordFormat& format = context.format;
  tiling.b_feed = context.streaming_feed();
  // A chunk is prefetched while the one before it is read, so two must fit in L1.
  const std::int64_t chunk_elements = context.machine.l1_bytes / 3 / format.element_bytes;
  const std::int64_t depth = std::clamp<std::int64_t>(context.k, 1, kSumBlock);
  const std::int64_t rows = std::min(context.m, context.block_budget() / context.chunk_line_bytes());
  if (tiling.b_feed == Feed::transposed) {
    tiling.strip_vectors = format.dot ? 4 : 2;
    tiling.m_block = even_block(context.m, std::min<std::int64_t>(rows, 256), tile_rows(context, tiling));
    tiling.n_block = even_block(context.n, std::min<std::int64_t>(chunk_elements / depth, 1024), tiling.strip_vectors * format.lanes);
    return;
  }
  constexpr std::int64_t kLeastChunkDepth = 16;
  set_blocks(context, tiling, std::min<std::int64_t>(rows, 256), std::min<std::int64_t>(1024, chunk_elements / std::min(depth, kLeastChunkDepth)));
  if (tiling.n_block * depth > chunk_elements) {
    tiling.k_block = std::clamp<std::int64_t>(std::bit_floor<std::uint64_t>(chunk_elements / tiling.n_block), kLeastChunkDepth, kSumBlock);
  }
}

std::int64_t balance_percent(std::int64_t units, std::int64_t threads) {
  return static_cast<std::int64_t>(100.0 * units / round_up(units, threads));
}

void deal_to_threads(const Context& context, Tiling& tiling, Split first) {
  if (context.threads > 1) balance(context, tiling, first);
  const std::int64_t blocks = ceil_div(context.m, tiling.m_block) * ceil_div(context.n, tiling.n_block);
  tiling.threads = std::min(context.threads, context.batches * blocks);
  if (blocks > 1 || context.k > kSumSpan) return;
  // Matrices are grouped to spread the cost of a task, but only as far as they stay in L1 together,
  // since tiles of different shapes each make a pass over the group.
  const std::int64_t sums = context.m * round_up(context.n, tiling.nest == Nest::blocks ? context.format.lanes : 1) * context.format.word_bytes;
  const std::int64_t inputs = tiling.nest == Nest::blocks ? context.word_bytes(kA) + context.word_bytes(kB) : 0;
  tiling.batch_block = std::clamp<std::int64_t>(context.machine.l1_bytes / 2 / (inputs + sums), 1,
                                                std::max<std::int64_t>(context.product.inner_batch().extent, 1));
}

Tiling tile_by_output(const Context& context, Nest nest, std::int64_t row_granule) {
  const std::int64_t sums = context.machine.l1_bytes / 2 / context.format.word_bytes;
  Tiling tiling{.nest = nest, .vector_rows = row_granule};
  tiling.n_block = even_block(context.n, sums, context.format.lanes);
  tiling.m_block = even_block(context.m, sums / tiling.n_block, row_granule);
  deal_to_threads(context, tiling, Split::rows);
  return tiling;
}

}  // namespace batchmm::cpu
