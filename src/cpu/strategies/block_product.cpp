#include "cpu/strategies/block_product.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/strategies/copy.hpp"

namespace batchmm::cpu {

BlockProduct::BlockProduct(const Job& job, char* scratch)
    : job_(job), plan_(job.plan), scratch_(scratch), a_(job, kA, scratch), b_(job, kB, scratch) {}

Chunk BlockProduct::chunk_at(const Task* task, std::int64_t k) const {
  return {task, k, std::min(plan_.tiling.k_block, plan_.product.depth - k)};
}

Grid BlockProduct::sums_grid(char* sums) const {
  const std::int64_t row = plan_.buffers.sums_row;
  return {sums, plan_.tiling.m_block * row, row, plan_.format.word_bytes};
}

void BlockProduct::run(const Task& task, const Task* next) {
  const std::int64_t depth = plan_.product.depth;
  if (depth <= kSumSpan) return sum_span(task, 0, nullptr, chunk_at(next, 0));

  const Buffers& buffers = plan_.buffers;
  char* total = scratch_ + buffers.total_sums_at;
  char* span = scratch_ + buffers.span_sums_at;
  // Both are added whole, with the padding that tiles do not write.
  std::memset(total, 0, buffers.sums);
  std::memset(span, 0, buffers.sums);
  for (std::int64_t k = 0; k < depth; k += kSumSpan) {
    sum_span(task, k, span, k + kSumSpan < depth ? chunk_at(&task, k + kSumSpan) : chunk_at(next, 0));
    job_.kernels.accumulate(total, span, 0, 1, buffers.sums / plan_.format.word_bytes);
  }
  job_.finish(task, sums_grid(total));
}

void BlockProduct::sum_span(const Task& task, std::int64_t k, char* sums, const Chunk& next) {
  cut_into_tiles(task.extents);
  const Grid block_sums = sums_grid(scratch_ + plan_.buffers.block_sums_at);
  const Grid span_sums = sums_grid(sums ? sums : scratch_ + plan_.buffers.span_sums_at);
  const Destination result = sums ? Destination{span_sums, false} : job_.direct_output(task);
  const Epilogue epilogue = job_.epilogue(task);
  const std::int64_t first_block_end = k + kSumBlock;
  const std::int64_t span_end = std::min(k + kSumSpan, plan_.product.depth);
  const std::int64_t tiles = task.extents.batches * row_tiles_.pieces * strips_.pieces;
  const bool streams_b = !b_.packs() && plan_.tiling.b_feed != Feed::in_place;

  // K = 0 takes one empty chunk, which leaves zeros.
  for (bool ends_span = false; !ends_span;) {
    const Chunk chunk = chunk_at(&task, k);
    const std::int64_t end = k + chunk.depth;
    ends_span = end == span_end;
    const bool ends_block = ends_span || end % kSumBlock == 0;
    const Chunk following = ends_span ? next : chunk_at(&task, end);
    const std::int64_t steps = tiles * plan_.format.words(chunk.depth);
    Sweep sweep{
        .a = transposed(a_.fetch(chunk, strips_)),
        .b = b_.fetch(chunk, strips_),
        .batches = task.extents.batches,
        .depth = chunk.depth,
        .resume = k % kSumBlock != 0 ? block_sums : Grid{},
        .carry = ends_block && k >= first_block_end ? span_sums : Grid{},
        .out = ends_span ? result : Destination{ends_block ? span_sums : block_sums, false},
        .epilogue = &epilogue,
        .next_a = a_.prefetch(chunk, following, steps),
        .next_b = b_.prefetch(chunk, following, streams_b ? 0 : steps),
        .b_ahead = streams_b ? b_.distance(chunk, following) : 0,
    };
    sweep_tiles(sweep);
    k = end;
  }
}

void BlockProduct::cut_into_tiles(const Extents& extents) {
  if (extents.rows == rows_ && extents.columns == columns_) return;
  rows_ = extents.rows;
  columns_ = extents.columns;
  const WordFormat& format = plan_.format;
  strips_ = EvenSplit(ceil_div(columns_, format.lanes), plan_.tiling.strip_vectors);
  row_tiles_ = EvenSplit(rows_, plan_.tiling.b_feed == Feed::transposed
                                    ? max_transposing_rows(format.unit)
                                    : max_tile_rows(format.unit, static_cast<int>(strips_.kinds[0].size)));
}

void BlockProduct::sweep_tiles(Sweep& sweep) const {
  const KernelSet& kernels = job_.kernels;
  const WordFormat& format = plan_.format;
  const Feed feed = plan_.tiling.b_feed;
  for (const EvenSplit::Kind& strips : strips_.kinds) {
    if (strips.pieces == 0) continue;
    if (b_.packs()) sweep.b.row = strips.size * format.unit.bytes;
    const TileKernel* by_rows = feed == Feed::transposed ? kernels.transposing_tile
                                : feed == Feed::streamed ? kernels.streaming_tile[strips.size - 1]
                                                         : kernels.word_tile[strips.size - 1];
    const std::int64_t last_vector = strips.first + strips.pieces * strips.size - 1;
    const auto last_lanes = static_cast<int>(std::min(format.lanes, columns_ - last_vector * format.lanes));
    for (const EvenSplit::Kind& rows : row_tiles_.kinds) {
      if (rows.pieces == 0) continue;
      by_rows[rows.size - 1](sweep, {rows.first, rows.pieces, strips.first * format.lanes, strips.pieces,
                                     static_cast<int>(strips.size), last_lanes});
    }
  }
}

}  // namespace batchmm::cpu
