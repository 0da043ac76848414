#include "cpu/rules/feeding.hpp"

#include <algorithm>
#include <bit>

#include "cpu/rules/blocking.hpp"

namespace batchmm::cpu {
namespace {

// What is being read and what is being prefetched must fit in L1 together, beside A and the sums.
std::int64_t pass_bytes(const Context& context) { return context.machine.l1_bytes / 3; }

// A forced strategy may stream B past many rows; blocks of this many keep the scratch small.
constexpr std::int64_t kMaxStreamingRows = 256;

void stream_columns(const Context& context, Tiling& tiling) {
  const WordFormat& format = context.format;
  const std::int64_t vector_bytes = format.lanes * context.chunk_depth() * format.element_bytes;
  // Two vectors hide the latency of a multiply-add; more would only spread the reads.
  tiling.strip_vectors =
      std::clamp<std::int64_t>(pass_bytes(context) / vector_bytes, 2, kMaxTileVectors);
  tiling.m_block = even_block(context.m, kMaxStreamingRows, tile_rows(context, tiling));
  // With more than one chunk, each strip is finished first, so that its columns are read in order.
  const std::int64_t strip = tiling.strip_vectors * format.lanes;
  const std::int64_t columns = context.k > kSumBlock ? strip : streaming_lines(context, context.m);
  tiling.n_block = even_block(context.n, columns, strip);
}

// Up to this many rows, streaming B is bound by memory; taller tiles are bound by arithmetic.
constexpr std::int64_t kMemoryBoundRows = 4;

// The fewest rows of B for one pass.
std::int64_t least_pass_depth(const Context& context, std::int64_t rows) {
  // Rows a whole way of L2 apart share their sets, whose 16 ways must hold two passes.
  constexpr std::int64_t kL2Ways = 16;
  const std::int64_t stride = context.product.inner_k().stride[kB] * context.format.element_bytes;
  if (stride != 0 && stride % (context.machine.l2_bytes / kL2Ways) == 0) return kL2Ways / 2;
  // Each pass stores and reloads every row's sums, so more rows need longer passes to hide that.
  const std::int64_t words = rows <= kMemoryBoundRows / 2 ? 8 : rows <= kMemoryBoundRows ? 16 : 32;
  return context.format.dot ? 2 * words : words;
}

void stream_rows(const Context& context, Tiling& tiling) {
  const WordFormat& format = context.format;
  const std::int64_t rows = std::min(context.m, kMaxStreamingRows);
  const std::int64_t depth = least_pass_depth(context, rows);

  // Long runs suit the memory system, so blocks are as wide as their parked sums allow: half of L1,
  // or a share of L2 once there are rows enough to hide that.
  const std::int64_t sums_in_l1 = context.machine.l1_bytes / 2 / format.word_bytes;
  const std::int64_t columns = context.k <= depth
                                   ? context.block_budget() / (depth * format.element_bytes)
                                   : sums_in_l1 / std::min(rows, 2 * kMemoryBoundRows);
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

  // One strip is read in order anyway, so it needs no passes.
  const std::int64_t pass_columns = tiling.n_block * tiling.batch_block;
  if (pass_columns <= tiling.strip_vectors * format.lanes) return;
  const bool can_wait_for_l2 = rows > kMemoryBoundRows && tiling.n_block == context.n;
  const std::int64_t budget = can_wait_for_l2 ? context.block_budget() : pass_bytes(context);
  const std::uint64_t fitting = budget / (pass_columns * format.element_bytes);
  tiling.k_block = std::clamp<std::int64_t>(std::bit_floor(fitting), depth, kSumBlock);
}

}  // namespace

void block_for_feed(const Context& context, Tiling& tiling) {
  if (tiling.b_feed == Feed::transposed) return stream_columns(context, tiling);
  if (tiling.b_feed == Feed::streamed &&
      (context.m <= context.streaming_rows() || !context.b_stays_in_cache())) {
    return stream_rows(context, tiling);
  }
  const std::int64_t columns = std::min(context.n, streaming_lines(context, 1));
  set_blocks(context, tiling, streaming_lines(context, columns), columns);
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

}  // namespace batchmm::cpu
