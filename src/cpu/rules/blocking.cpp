#include "cpu/rules/blocking.hpp"

#include <algorithm>
#include <bit>

namespace batchmm::cpu {
namespace {

std::int64_t tile_rows(const Context& context, const Tiling& tiling) {
  if (tiling.nest == Nest::merged) return tiling.vector_rows;
  if (tiling.nest != Nest::blocks) return 1;
  if (tiling.b_feed == Feed::transposed) return max_transposing_rows(context.format.unit);
  return max_tile_rows(context.format.unit, static_cast<int>(tiling.strip_vectors));
}

// Times in multiply-adds of one lane for one step of K.
struct BlockCost {
  double longest_thread;
  double if_even;  ///< No smaller block does better than this.
};

BlockCost block_cost(const Context& context, const Tiling& tiling) {
  // Fetching a word from beyond L2, and packing it, takes as long as this many multiply-adds.
  constexpr double kFetchCost = 8;
  const std::int64_t m_blocks = ceil_div(context.m, tiling.m_block);
  const std::int64_t n_blocks = ceil_div(context.n, tiling.n_block);
  // Where two cores write one row of C, their prefetchers pull its lines back and forth. That takes
  // about 150 cycles for each row, whatever K is.
  const double shared_row_cost = n_blocks > 1 ? 300.0 * context.format.lanes / (context.k + 1) : 0;
  const auto cost = [&](double rows, double columns) {
    // A tile one vector wide is bound by its loads, so it saves little over one that is two.
    columns = std::max<double>(columns, 2 * context.format.lanes);
    const bool keeps_a = tiling.a_feed == Feed::resident && m_blocks == 1;
    const bool keeps_b = tiling.b_feed == Feed::resident && n_blocks == 1;
    return rows * (columns + shared_row_cost) +
           kFetchCost * ((keeps_a ? 0 : rows) + (keeps_b ? 0 : columns));
  };
  const double average =
      cost(static_cast<double>(context.m) / m_blocks, static_cast<double>(context.n) / n_blocks);
  const std::int64_t blocks = m_blocks * n_blocks;
  const std::int64_t longest = ceil_div(context.batches * blocks, context.threads);
  // Whole matrices have their smaller last blocks; a part of one may have none.
  return {(longest - longest % blocks) * average +
              longest % blocks * cost(tiling.m_block, tiling.n_block),
          average * context.batches * blocks / context.threads};
}

// Makes the blocks smaller a step at a time, always on the side that costs less, and keeps the
// size at which the last thread finishes first.
void search_block(const Context& context, Tiling& tiling) {
  // A gain below this is within the error of the costs, and not worth the extra tasks.
  constexpr double kLeastGain = 1.02;
  const std::int64_t row_granule = tile_rows(context, tiling);
  Tiling trial = tiling;
  BlockCost cost = block_cost(context, trial);
  for (double best = cost.longest_thread; cost.if_even * kLeastGain < best;) {
    Tiling shorter = trial;
    Tiling narrower = trial;
    shorter.m_block = even_block(context.m, trial.m_block - 1, row_granule);
    narrower.n_block = even_block(context.n, trial.n_block - 1, context.format.lanes);
    const bool can_shorten = shorter.m_block < trial.m_block;
    const bool can_narrow = narrower.n_block < trial.n_block;
    if (!can_shorten && !can_narrow) return;
    const bool shorten = !can_narrow || (can_shorten && block_cost(context, shorter).if_even <=
                                                            block_cost(context, narrower).if_even);
    trial = shorten ? shorter : narrower;
    cost = block_cost(context, trial);
    if (cost.longest_thread * kLeastGain < best) {
      best = cost.longest_thread;
      tiling = trial;
    }
  }
}

// What is being read and what is being prefetched must fit in L1 together, beside A and the sums.
std::int64_t pass_bytes(const Context& context) { return context.machine.l1_bytes / 3; }

// A forced strategy may stream B past many rows; blocks of this many keep the scratch small.
constexpr std::int64_t kMaxStreamingRows = 256;

void stream_columns(const Context& context, Tiling& tiling) {
  const WordFormat& format = context.format;
  const std::int64_t vector_bytes =
      format.lanes * std::clamp<std::int64_t>(context.k, 1, kSumBlock) * format.element_bytes;
  // Two vectors hide the latency of a multiply-add; more would only spread the reads.
  tiling.strip_vectors =
      std::clamp<std::int64_t>(pass_bytes(context) / vector_bytes, 2, kMaxTileVectors);
  tiling.m_block = even_block(context.m, kMaxStreamingRows, tile_rows(context, tiling));
  // With more than one chunk, each strip is finished first, so that its columns are read in order.
  const std::int64_t strip = tiling.strip_vectors * format.lanes;
  const std::int64_t columns = context.k > kSumBlock ? strip : streaming_lines(context, context.m);
  tiling.n_block = even_block(context.n, columns, strip);
}

void stream_rows(const Context& context, Tiling& tiling) {
  const WordFormat& format = context.format;
  // Between passes the sums are stored and loaded, which should be rare beside the arithmetic.
  const std::int64_t rows = std::min(context.m, kMaxStreamingRows);
  std::int64_t depth = (rows <= 2 ? 8 : rows <= 4 ? 16 : 32) * (format.dot ? 2 : 1);
  const std::int64_t stride = context.product.inner_k().stride[kB] * format.element_bytes;
  // Rows this far apart share their sets in L2, whose 16 ways must hold two passes.
  if (stride != 0 && stride % (context.machine.l2_bytes / 16) == 0)
    depth = std::min<std::int64_t>(depth, 8);

  // Long runs suit the memory system, so blocks are as wide as their parked sums allow.
  const std::int64_t columns =
      context.k <= depth
          ? context.block_budget() / (depth * format.element_bytes)
          : context.machine.l1_bytes / 2 / (std::min<std::int64_t>(rows, 8) * format.word_bytes);
  set_blocks(context, tiling, rows,
             std::min(columns, context.block_budget() / (rows * format.word_bytes)));

  // Matrices whose rows adjoin, as interleaved heads do, are read side by side.
  const Axis& batch = context.product.inner_batch();
  if (batch.stride[kB] == context.n && context.k > 1 && context.k <= kSumSpan &&
      context.m == rows) {
    const std::int64_t width = round_up(context.n, format.lanes);
    tiling.batch_block =
        std::clamp<std::int64_t>(std::min(columns / width, streaming_lines(context, width) / rows),
                                 1, std::max<std::int64_t>(batch.extent, 1));
  }
  const std::int64_t pass_columns = tiling.n_block * tiling.batch_block;
  // One strip is read in order anyway, and tall tiles are bound by arithmetic.
  const std::int64_t budget =
      rows > 4 && tiling.n_block == context.n ? context.block_budget() : pass_bytes(context);
  if (pass_columns > tiling.strip_vectors * format.lanes) {
    const std::uint64_t fitting = budget / (pass_columns * format.element_bytes);
    tiling.k_block = std::clamp<std::int64_t>(std::bit_floor(fitting), depth, kSumBlock);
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
    const auto row_tiles =
        static_cast<double>(ceil_div(rows, max_tile_rows(context.format.unit, width)));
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

void set_blocks(const Context& context, Tiling& tiling, std::int64_t max_rows,
                std::int64_t max_columns) {
  tiling.strip_vectors =
      best_strip_vectors(context, std::min(context.m, max_rows), std::min(context.n, max_columns));
  tiling.m_block = even_block(context.m, max_rows, tile_rows(context, tiling));
  tiling.n_block = even_block(context.n, max_columns, tiling.strip_vectors * context.format.lanes);
}

std::int64_t streaming_lines(const Context& context, std::int64_t other_lines) {
  const std::int64_t sums = context.k > kSumBlock ? other_lines * context.format.word_bytes : 0;
  return context.block_budget() / std::max({context.chunk_line_bytes(), sums, kCacheLine});
}

void keep_resident(const Context& context, Tiling& tiling, Operand kept) {
  if (kept == kB) {
    tiling.b_feed = Feed::resident;
    return set_blocks(context, tiling, streaming_lines(context, context.n), context.n);
  }
  if (tiling.a_feed == Feed::packed) tiling.a_feed = Feed::resident;
  if (tiling.b_feed != Feed::packed && context.m <= context.streaming_rows())
    return block_for_feed(context, tiling);
  std::int64_t columns = streaming_lines(context, context.m);
  // Columns that lie along K are as cheap to fetch a few at a time, and then are packed into L1.
  if (context.b.along_k) {
    columns = std::min(columns, std::max(2 * context.format.lanes,
                                         2 * pass_bytes(context) /
                                             std::max(context.chunk_line_bytes(), kCacheLine)));
  }
  set_blocks(context, tiling, context.m, columns);
}

void block_for_feed(const Context& context, Tiling& tiling) {
  if (tiling.b_feed == Feed::transposed) return stream_columns(context, tiling);
  if (tiling.b_feed == Feed::streamed &&
      (context.m <= context.streaming_rows() || !context.b_stays_in_cache())) {
    return stream_rows(context, tiling);
  }
  const std::int64_t columns = std::min(context.n, streaming_lines(context, 1));
  set_blocks(context, tiling, streaming_lines(context, columns), columns);
}

void deal_to_threads(const Context& context, Tiling& tiling) {
  if (context.threads > 1) search_block(context, tiling);
  const std::int64_t blocks =
      ceil_div(context.m, tiling.m_block) * ceil_div(context.n, tiling.n_block);
  tiling.threads = std::min(context.threads, context.batches * blocks);
  // When a chunk of B overflows L1, one strip at a time stays there for all the rows of A.
  // That needs a few tiles of rows, and enough of K that storing C out of order is no burden.
  constexpr std::int64_t kRowTilesToRepay = 4;
  constexpr std::int64_t kDepthToRepay = 32;
  tiling.strip_by_strip = tiling.nest == Nest::blocks && context.k >= kDepthToRepay &&
                          tiling.m_block > kRowTilesToRepay * tile_rows(context, tiling) &&
                          tiling.n_block * context.chunk_line_bytes() > context.machine.l1_bytes;
  if (blocks > 1) tiling.batch_block = 1;
  if (blocks > 1 || context.k > kSumSpan || tiling.batch_block > 1) return;
  // Matrices are grouped to spread the cost of a task, but only as far as two groups stay in L2,
  // since tiles of different shapes each make a pass over one while the next is prefetched.
  const std::int64_t sums =
      context.m * round_up(context.n, tiling.nest == Nest::blocks ? context.format.lanes : 1) *
      context.format.word_bytes;
  const std::int64_t inputs =
      tiling.nest == Nest::blocks ? context.word_bytes(kA) + context.word_bytes(kB) : 0;
  tiling.batch_block =
      std::clamp<std::int64_t>(context.block_budget() / 2 / (inputs + sums), 1,
                               std::max<std::int64_t>(context.product.inner_batch().extent, 1));
}

Tiling tile_by_output(const Context& context, Nest nest, std::int64_t row_granule) {
  const std::int64_t sums = context.machine.l1_bytes / 2 / context.format.word_bytes;
  Tiling tiling{.nest = nest, .vector_rows = row_granule};
  tiling.n_block = even_block(context.n, sums, context.format.lanes);
  tiling.m_block = even_block(context.m, sums / tiling.n_block, row_granule);
  deal_to_threads(context, tiling);
  return tiling;
}

}  // namespace batchmm::cpu
