// A long K and a small output: threads take spans of K, and for a narrow output lanes take its
// blocks.
#include <algorithm>
#include <bit>

#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

// Each span is summed for a whole matrix at once, with three sets of sums in scratch.
constexpr std::int64_t kMaxSide = 256;
// Finding the work for other threads along M or N instead makes each of them read all of B or A.
// From this many rows or columns a thread, that is hidden behind the arithmetic.
constexpr std::int64_t kLinesPerThread = 64;
// Enough to spread the cost of a sweep; a whole span at once was no faster.
constexpr std::int64_t kMaxBlocksAtOnce = 8;

bool uses_lanes(const Context& context) {
  return block_lane_cycles(context) < tile_cycles(context);
}

// As many blocks of K as keep their sums, and whatever is packed for them, in L1.
std::int64_t blocks_at_once(const Context& context) {
  if (!context.a.flat_k || !context.b.flat_k) return 1;
  const std::int64_t columns = round_up(context.n, context.format.lanes);
  const std::int64_t packed_lines =
      (context.a_feed() == Feed::packed || !context.a.unit_stride ? context.m : 0) +
      (context.b_feed() == Feed::packed || !context.b.unit_stride ? columns : 0);
  const std::int64_t bytes =
      context.m * columns * context.format.word_bytes + packed_lines * context.chunk_line_bytes();
  return static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(
      std::clamp<std::int64_t>(context.machine.l1_bytes / 2 / bytes, 1, kMaxBlocksAtOnce)));
}

bool stacks_blocks(const Context& context) {
  return context.b_feed() == Feed::streamed && context.stacking_pays() &&
         blocks_at_once(context) > 1;
}

Objection cannot_run(const Context& context) {
  if (context.k <= kSumBlock) {
    return because("K = {} is within one summation block of {}", context.k, kSumBlock);
  }
  if (context.m > kMaxSide || context.n > kMaxSide) {
    return because("the output, {}x{}, has a side above {}", context.m, context.n, kMaxSide);
  }
  return std::nullopt;
}

Objection not_worthwhile(const Context& context) {
  if (uses_lanes(context)) {
    // Blocks that follow one another are kinder to the caches than matrices that lie far apart.
    constexpr double kMargin = 1.15;
    if (block_lane_cycles(context) < kMargin * matrix_lane_cycles(context)) return std::nullopt;
    return because("a batch of {} fills {} lanes without splitting K", context.batches,
                   context.format.lanes);
  }
  // A thread with only one matrix has none to stack it with, but it can stack blocks.
  if (context.k >= 4 * kSumBlock && context.batches == context.threads && stacks_blocks(context))
    return std::nullopt;
  if (context.k <= kSumSpan) {
    return because("K = {} is within one summation span of {}", context.k, kSumSpan);
  }
  const std::int64_t threads = context.threads;
  const std::int64_t longest_split =
      ceil_div(context.batches * ceil_div(context.k, kSumSpan), threads) * kSumSpan;
  const std::int64_t longest_whole = ceil_div(context.batches, threads) * context.k;
  // One block of a narrow output is too little work for a sweep, so taking several at once pays.
  if (context.n <= 2 * context.format.lanes && longest_split < longest_whole + kSumSpan &&
      context.batches >= threads && blocks_at_once(context) > 1)
    return std::nullopt;
  // Adding up the spans is serial, so the split must save at least a tenth.
  if (longest_split > longest_whole - longest_whole / 10) {
    return because("splitting K does not share a batch of {} better among {} threads",
                   context.batches, threads);
  }
  // With few spans a short last one leaves threads idle, and then narrower blocks of C do better.
  const bool uneven = longest_split / 5 * 4 > context.batches * context.k / threads;
  if (std::max(context.m, context.n) >= kLinesPerThread * threads / (uneven ? 2 : 1)) {
    return because("the output, {}x{}, is enough to share among {} threads", context.m, context.n,
                   threads);
  }
  return std::nullopt;
}

Tiling tile(const Context& context) {
  Tiling tiling{.nest = uses_lanes(context) ? Nest::span_lanes : Nest::spans};
  if (tiling.nest == Nest::spans) {
    tiling.a_feed = context.a_feed();
    tiling.b_feed = context.b_feed();
    block_for_feed(context, tiling);
    tiling.take_one_matrix();
    tiling.batch_block = blocks_at_once(context);
    tiling.stacks = stacks_blocks(context);
  }
  tiling.m_block = context.m;
  tiling.n_block = context.n;
  tiling.threads = std::min(context.threads, context.batches * ceil_div(context.k, kSumSpan));
  return tiling;
}

}  // namespace

const CpuRule kStreamK{Strategy::stream_k, cannot_run, not_worthwhile, tile};

}  // namespace batchmm::cpu
