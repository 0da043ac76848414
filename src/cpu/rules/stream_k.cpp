// A long K and a small output: threads take spans of K, and for a narrow output lanes take its
// blocks.
#include <algorithm>

#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

// Each span is summed for a whole matrix at once, with three sets of sums in scratch.
constexpr std::int64_t kMaxSide = 256;
// Finding the work for other threads along M or N instead makes each of them read all of B or A.
// From this many rows or columns a thread, that is hidden behind the arithmetic.
constexpr std::int64_t kLinesPerThread = 64;

bool uses_lanes(const Context& context) {
  return block_lane_cycles(context) < tile_cycles(context);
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
    if (block_lane_cycles(context) < 1.15 * matrix_lane_cycles(context)) return std::nullopt;
    return because("a batch of {} fills {} lanes without splitting K", context.batches,
                   context.format.lanes);
  }
  if (context.k <= kSumSpan) {
    return because("K = {} is within one summation span of {}", context.k, kSumSpan);
  }
  const std::int64_t threads = context.threads;
  const std::int64_t longest_split =
      ceil_div(context.batches * ceil_div(context.k, kSumSpan), threads) * kSumSpan;
  const std::int64_t longest_whole = ceil_div(context.batches, threads) * context.k;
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
  }
  tiling.take_one_matrix();
  tiling.m_block = context.m;
  tiling.n_block = context.n;
  tiling.threads = std::min(context.threads, context.batches * ceil_div(context.k, kSumSpan));
  return tiling;
}

}  // namespace

const CpuRule kStreamK{Strategy::stream_k, cannot_run, not_worthwhile, tile};

}  // namespace batchmm::cpu
