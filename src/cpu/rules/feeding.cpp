#include "cpu/rules/feeding.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "cpu/buffers.hpp"
#include "cpu/rules/blocking.hpp"

namespace batchmm::cpu {
namespace {

// What is being read and what is being prefetched must fit in L1 together, beside A and the sums.
std::int64_t pass_bytes(const Context& context) { return context.machine.l1_bytes / 3; }

// A forced strategy may stream B past many rows; blocks of this many keep the scratch small.
constexpr std::int64_t kMaxStreamingRows = 256;
// This many rows of B can be read side by side whatever their stride, so they take one pass.
constexpr std::int64_t kLongestUnparked = 16;

void stream_columns(const Context& context, Tiling& tiling) {
  const WordFormat& format = context.format;
  tiling.m_block = even_block(context.m, kMaxStreamingRows, tile_rows(context, tiling));
  const std::int64_t rows = std::min(context.m, context.streaming_rows());
  const std::int64_t widest = max_transposing_vectors(format.unit, static_cast<int>(rows));
  // Enough vectors to hide the latency of a multiply-add; more would only spread the reads.
  tiling.strip_vectors = std::min<std::int64_t>(widest, format.dot && rows == 1 ? 3 : 2);
  // With more than one chunk, each strip is finished first, so that its columns are read in order.
  const std::int64_t vectors = format.vectors(context.n);
  const std::int64_t strip =
      (vectors % tiling.strip_vectors == 0 ? tiling.strip_vectors : widest) * format.lanes;
  tiling.n_block = context.k > kSumBlock
                       ? even_block(context.n, strip, format.lanes)
                       : even_block(context.n, streaming_lines(context, context.m), strip);
}

// The rows of B for one pass over `columns` of them.
std::int64_t pass_depth(const Context& context, std::int64_t rows, std::int64_t columns) {
  const WordFormat& format = context.format;
  // Each pass stores and reloads every row's sums, so more rows need longer passes to hide that.
  const std::int64_t least = (rows <= 2 ? 8 : rows <= 4 ? 16 : 32) * (format.dot ? 2 : 1);
  // Rows a whole way of a cache apart share their sets, so only a few can be read side by side.
  constexpr std::int64_t kL1Way = 4 << 10;
  constexpr std::int64_t kL2Ways = 16;
  const std::int64_t stride = std::abs(context.product.inner_k().stride[kB]) * format.element_bytes;
  if (stride != 0 && stride % (context.machine.l2_bytes / kL2Ways) == 0)
    return std::min(least, kL2Ways);
  const bool crowded =
      stride >= kL1Way / 2 && (stride + kCacheLine / 2) % (kL1Way / 2) < kCacheLine;
  if (crowded && rows <= 4) return least;
  // A pass that fits in L1 can be prefetched whole. Any other is as long as prefetchers can follow.
  const auto fitting = static_cast<std::int64_t>(
      std::bit_floor<std::uint64_t>(pass_bytes(context) / (columns * format.element_bytes)));
  const std::int64_t followed = rows <= 4 ? 32 : 128;
  const std::int64_t depth =
      fitting >= std::max<std::int64_t>(least, 16) ? std::min(fitting, 4 * least) : followed;
  // A K that is hardly longer is not worth parking for.
  return context.k <= depth + depth / 2 ? kSumBlock : std::min(depth, kSumBlock);
}

void stream_rows(const Context& context, Tiling& tiling) {
  const WordFormat& format = context.format;
  const std::int64_t rows = std::min(context.m, kMaxStreamingRows);
  const bool parks = context.k > kLongestUnparked;
  // Long runs suit the memory system, so blocks are as wide as their parked sums allow: half of L1,
  // or a share of L2 once there are rows enough to hide that.
  const std::int64_t sums_in_l1 = context.machine.l1_bytes / 2 / format.word_bytes;
  std::int64_t columns = std::min(!parks ? context.n : sums_in_l1 / std::min<std::int64_t>(rows, 8),
                                  context.block_budget() / (rows * format.word_bytes));
  // A whole chunk is gathered into scratch at once.
  if (!context.b.is_direct())
    columns = std::min(columns, kMaxScratchBytes / 2 / context.chunk_line_bytes());
  tiling.strip_vectors = context.n < 2 * format.lanes ? 1 : 2;
  tiling.m_block = even_block(context.m, rows, context.streaming_rows());
  tiling.n_block = even_block(context.n, columns, 2 * format.lanes);

  const Axis& batch = context.product.inner_batch();
  const std::int64_t vectors = format.vectors(tiling.n_block);
  const std::int64_t share = std::min(batch.extent, ceil_div(context.batches, context.threads));
  const bool takes_several =
      share > 1 && tiling.m_block == context.m && tiling.n_block == context.n;
  if (takes_several && parks && batch.stride[kB] == context.n) {
    // Matrices whose rows adjoin, as interleaved heads do, are read side by side.
    const std::int64_t most =
        std::min(columns / (vectors * format.lanes), streaming_lines(context, 1) / rows);
    tiling.batch_block = tiling.matrices_together = even_block(share, most, 1);
  } else if (takes_several && context.stacking_pays()) {
    tiling.stacks = true;
    tiling.batch_block = 2;
  }

  // One strip is read in order anyway, so it needs no passes.
  const std::int64_t pass_columns = tiling.n_block * tiling.matrices_together;
  const bool one_strip =
      tiling.matrices_together == 1 && (vectors == 1 || pass_columns == 2 * format.lanes);
  if (parks && !one_strip) tiling.k_block = pass_depth(context, rows, pass_columns);
}

}  // namespace

void block_for_feed(const Context& context, Tiling& tiling) {
  if (tiling.b_feed == Feed::transposed) return stream_columns(context, tiling);
  if (tiling.b_feed == Feed::streamed) return stream_rows(context, tiling);
  const std::int64_t columns = std::min(context.n, streaming_lines(context, 1));
  set_blocks(context, tiling, streaming_lines(context, columns), columns);
}

void keep_resident(const Context& context, Tiling& tiling, Operand kept) {
  if (kept == kB) {
    tiling.b_feed = Feed::resident;
    return set_blocks(context, tiling, streaming_lines(context, context.n), context.n);
  }
  if (tiling.a_feed == Feed::packed) tiling.a_feed = Feed::resident;
  if (tiling.b_feed == Feed::streamed || tiling.b_feed == Feed::transposed)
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

}  // namespace batchmm::cpu
