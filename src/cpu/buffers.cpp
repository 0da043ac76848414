#include "cpu/buffers.hpp"

#include <algorithm>

#include "cpu/lane_form.hpp"

namespace batchmm::cpu {
namespace {

// Rows an odd number of cache lines apart spread over all the sets of a cache.
std::int64_t odd_lines(std::int64_t bytes) { return round_up(bytes, kCacheLine) | kCacheLine; }

// Enough span sums that a round of stream_k lasts far longer than starting its threads, while the
// sums still fit in a small L2.
constexpr std::int64_t kMaxSpansPerRound = 256;
constexpr std::int64_t kRoundBytes = 128 << 10;

}  // namespace

Buffers::Buffers(const Canonical& product, const WordFormat& format, const Tiling& tiling) {
  const auto take = [this](std::int64_t size) {
    const std::int64_t offset = bytes;
    bytes += round_up(size, kCacheLine);
    return offset;
  };
  const Nest nest = tiling.nest;
  const bool tiled = tiling.has_tiles();
  const bool splits_k = tiling.splits_k();
  const std::int64_t chunk_depth = std::min(kSumBlock, product.depth);

  for (const Operand operand : {kA, kB}) {
    if (!tiled) break;
    Input& buffer = input[operand];
    const Storage storage(product, operand);
    const std::int64_t lines = tiling.block(operand);
    if (!storage.is_direct() && tiling.feed(operand) != Feed::prepacked) {
      buffer.gathered_at = take(tiling.batch_block * lines * chunk_depth * format.element_bytes);
    }
    const Feed feed = tiling.feed(operand);
    if (feed != Feed::packed && feed != Feed::resident) continue;
    const std::int64_t words = format.words(chunk_depth);
    if (operand == kB) {
      buffer.packed_matrix = words * round_up(lines, format.lanes) * format.word_bytes;
    } else {
      buffer.packed_step = odd_lines((storage.along_k ? words : lines) * format.word_bytes);
      buffer.packed_matrix = buffer.packed_step * (storage.along_k ? lines : words);
    }
    const bool shared = feed == Feed::resident && product.inner_batch().stride[operand] == 0;
    buffer.packed_chunk = buffer.packed_matrix * (shared ? 1 : tiling.batch_block);
    const std::int64_t chunks = feed == Feed::resident ? ceil_div(product.depth, kSumBlock) : 1;
    buffer.packed_at = take(buffer.packed_chunk * chunks);
  }

  sums_row = (tiled ? round_up(tiling.n_block, format.lanes) : tiling.n_block) * format.word_bytes;
  if (nest == Nest::across_batch) {
    sums = tiling.batch_block * format.word_bytes;
    block_sums_at = take(sums);
  } else {
    sums = (splits_k ? 1 : tiling.batch_block) * tiling.m_block * sums_row;
  }
  if (nest == Nest::spans) group_sums_at = take(tiling.batch_block * sums);
  if (splits_k)
    spans_per_round = std::clamp<std::int64_t>(kRoundBytes / sums, 1, kMaxSpansPerRound);
  if (nest == Nest::batch_lanes || nest == Nest::span_lanes) {
    const std::int64_t square = format.lanes * format.unit.bytes;
    const std::int64_t lane_sums = format.vectors(tiling.m_block * tiling.n_block) * square;
    input[kA].packed_at = take(kMaxLaneSquares * square);
    lane_sums_at = take(lane_sums);
    block_sums_at = take(lane_sums);
  } else if (tiled && tiling.k_block < chunk_depth) {
    block_sums_at = take(tiling.matrices_together * tiling.m_block * sums_row);
  }
  if (!tiled || splits_k || product.depth > kSumBlock) span_sums_at = take(spans_per_round * sums);
  if (splits_k || product.depth > kSumSpan) total_sums_at = take(sums);
  bytes = std::max(bytes, kCacheLine);
}

}  // namespace batchmm::cpu
