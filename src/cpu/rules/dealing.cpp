#include "cpu/rules/dealing.hpp"

#include <algorithm>

#include "cpu/rules/blocking.hpp"

namespace batchmm::cpu {
namespace {

std::int64_t blocks_per_matrix(const Context& context, const Tiling& tiling) {
  return ceil_div(context.m, tiling.m_block) * ceil_div(context.n, tiling.n_block);
}

// Times in multiply-adds of one lane for one step of K.
struct BlockCost {
  double longest_thread;
  double if_even;  ///< No smaller block does better than this.
};

BlockCost block_cost(const Context& context, const Tiling& tiling, std::int64_t matrices) {
  // Fetching a word from beyond L2, and packing it, takes as long as this many multiply-adds.
  constexpr double kFetchCost = 8;
  const std::int64_t m_blocks = ceil_div(context.m, tiling.m_block);
  const std::int64_t n_blocks = ceil_div(context.n, tiling.n_block);
  // Where two cores write one row of C, their prefetchers pull its lines back and forth. That takes
  // about 150 cycles for each row, whatever K is.
  const double shared_row_cost = n_blocks > 1 ? 300.0 * context.format.lanes / (context.k + 1) : 0;
  const std::int64_t blocks = m_blocks * n_blocks;
  const std::int64_t longest = ceil_div(matrices * blocks, context.threads);
  // A thread fetches what it keeps once for all its blocks of a matrix.
  const auto reuse = std::clamp<std::int64_t>(longest, 1, blocks);
  const bool keeps_a = tiling.a_feed == Feed::resident && m_blocks == 1;
  const bool keeps_b = tiling.b_feed == Feed::resident && n_blocks == 1;
  const auto cost = [&](double rows, double columns) {
    // A tile one vector wide is bound by its loads, so it saves little over one that is two.
    columns = std::max<double>(columns, 2 * context.format.lanes);
    return rows * (columns + shared_row_cost) +
           kFetchCost * (rows / (keeps_a ? reuse : 1) + columns / (keeps_b ? reuse : 1));
  };
  const double average =
      cost(static_cast<double>(context.m) / m_blocks, static_cast<double>(context.n) / n_blocks);
  // Whole matrices have their smaller last blocks; a part of one may have none.
  return {(longest - longest % blocks) * average +
              longest % blocks * cost(tiling.m_block, tiling.n_block),
          average * matrices * blocks / context.threads};
}

// Makes the blocks of the matrices that are left over smaller a step at a time, always on the side
// that costs less, and keeps the size at which the last thread finishes first.
void cut_tail(const Context& context, Tiling& tiling) {
  // A gain below this is within the error of the costs, and not worth the extra tasks.
  constexpr double kLeastGain = 1.02;
  const std::int64_t left_over = context.batches % context.threads;
  if (left_over == 0) return;
  const std::int64_t row_granule = tile_rows(context, tiling);
  const std::int64_t column_granule =
      context.format.lanes * (tiling.b_feed == Feed::prepacked ? tiling.strip_vectors : 1);
  const double head = block_cost(context, tiling, context.batches - left_over).longest_thread;
  const auto cost_of = [&](const Tiling& blocks) { return block_cost(context, blocks, left_over); };
  Tiling trial = tiling;
  BlockCost cost = cost_of(trial);
  for (double best = head + cost.longest_thread; (head + cost.if_even) * kLeastGain < best;) {
    Tiling shorter = trial;
    Tiling narrower = trial;
    shorter.m_block = even_block(context.m, trial.m_block - 1, row_granule);
    narrower.n_block = even_block(context.n, trial.n_block - 1, column_granule);
    const bool can_shorten = shorter.m_block < trial.m_block;
    const bool can_narrow = narrower.n_block < trial.n_block;
    if (!can_shorten && !can_narrow) break;
    const bool shorten =
        !can_narrow || (can_shorten && cost_of(shorter).if_even <= cost_of(narrower).if_even);
    trial = shorten ? shorter : narrower;
    cost = cost_of(trial);
    if ((head + cost.longest_thread) * kLeastGain < best) {
      best = head + cost.longest_thread;
      tiling.tail = {left_over, trial.m_block, trial.n_block};
    }
  }
  if (tiling.tail.matrices < context.batches) return;
  tiling.m_block = tiling.tail.m_block;
  tiling.n_block = tiling.tail.n_block;
  tiling.tail = {};
}

}  // namespace

void deal_to_threads(const Context& context, Tiling& tiling) {
  cut_tail(context, tiling);
  const std::int64_t blocks = blocks_per_matrix(context, tiling);
  tiling.threads = std::min(context.threads, context.batches * blocks);
  if (blocks > 1) tiling.take_one_matrix();
  // When a chunk of B overflows L1, one strip at a time stays there for all the rows of A.
  // That needs a few tiles of rows, and enough of K that storing C out of order is no burden.
  constexpr std::int64_t kRowTilesToRepay = 4;
  constexpr std::int64_t kDepthToRepay = 32;
  tiling.strip_by_strip = tiling.nest == Nest::blocks && tiling.b_feed != Feed::streamed &&
                          context.k >= kDepthToRepay &&
                          tiling.m_block > kRowTilesToRepay * tile_rows(context, tiling) &&
                          tiling.n_block * context.chunk_line_bytes() > context.machine.l1_bytes;
}

void group_matrices(const Context& context, Tiling& tiling) {
  if (blocks_per_matrix(context, tiling) > 1 || context.k > kSumBlock) return;
  // Matrices are grouped to spread the cost of a task. Tiles of different shapes each make a pass
  // over a group while the next is prefetched, so both must stay in L2; and packed ones in L1.
  const Axis& batch = context.product.inner_batch();
  std::int64_t bytes = context.m * context.n * context.format.word_bytes;
  std::int64_t budget = context.block_budget() / 2;
  // Other nests leave their sums in scratch for the epilogue.
  if (tiling.nest != Nest::blocks && context.product.arithmetic.has_epilogue())
    budget = context.machine.l1_bytes / 4;
  if (tiling.nest == Nest::blocks) {
    if (tiling.a_feed == Feed::packed || tiling.b_feed == Feed::packed)
      budget = context.machine.l1_bytes;
    for (const Operand operand : {kA, kB}) {
      if (batch.stride[operand] != 0 || tiling.feed(operand) == Feed::packed)
        bytes += context.word_bytes(operand);
    }
  }
  const std::int64_t matrices = std::min(budget / bytes, batch.extent);
  tiling.batch_block = std::max(round_down(matrices, tiling.batch_block), tiling.batch_block);
}

Tiling tile_by_output(const Context& context, Nest nest, std::int64_t row_granule) {
  const std::int64_t sums = context.machine.l1_bytes / 2 / context.format.word_bytes;
  Tiling tiling{.nest = nest, .vector_rows = row_granule};
  tiling.n_block = even_block(context.n, sums, context.format.lanes);
  tiling.m_block = even_block(context.m, sums / tiling.n_block, row_granule);
  deal_to_threads(context, tiling);
  group_matrices(context, tiling);
  return tiling;
}

}  // namespace batchmm::cpu
