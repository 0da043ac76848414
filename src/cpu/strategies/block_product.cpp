#include "cpu/strategies/block_product.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cpu/strategies/copy.hpp"

namespace batchmm::cpu {
namespace {

// Far enough to cover the latency of memory, and near enough to stay in L1 until it is read.
constexpr std::int64_t kDenseAheadBytes = 8 << 10;
// The same distance, shared among the 32 columns of a strip that are each read in order.
constexpr std::int64_t kColumnAheadBytes = kDenseAheadBytes / 32;

}  // namespace

BlockProduct::BlockProduct(const Job& job, char* scratch)
    : job_(job), plan_(job.plan), scratch_(scratch), a_(job, kA, scratch), b_(job, kB, scratch) {}

Chunk BlockProduct::chunk_at(const Task* task, std::int64_t k) const {
  return {task, k, std::min(kSumBlock, plan_.product.depth - k)};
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
    sum_span(task, k, span,
             k + kSumSpan < depth ? chunk_at(&task, k + kSumSpan) : chunk_at(next, 0));
    job_.kernels.accumulate(total, span, 0, 1, buffers.sums / plan_.format.word_bytes);
  }
  job_.finish(task, sums_grid(total));
}

void BlockProduct::sum_span(const Task& task, std::int64_t k, char* sums, const Chunk& next) {
  cut_into_tiles(task.extents);
  const Grid span_sums = sums_grid(sums ? sums : scratch_ + plan_.buffers.span_sums_at);
  const Destination result = sums ? Destination{span_sums, false} : job_.direct_output(task);
  if (!result.grid.data) epilogue_ = job_.epilogue(task);
  const std::int64_t span_start = k;
  const std::int64_t span_end = std::min(k + kSumSpan, plan_.product.depth);
  const std::int64_t tiles = task.extents.batches * row_tiles_.pieces * strips_.pieces;
  const bool streams_b = !b_.gives_strips() && plan_.tiling.b_feed != Feed::in_place;

  // K = 0 takes one empty chunk, which leaves zeros.
  do {
    const Chunk chunk = chunk_at(&task, k);
    k += chunk.depth;
    const Chunk following = k == span_end ? next : chunk_at(&task, k);
    const std::int64_t steps = tiles * plan_.format.words(chunk.depth);
    Sweep sweep{
        .a = transposed(a_.fetch(chunk, strips_)),
        .b = b_.fetch(chunk, strips_),
        .batches = task.extents.batches,
        .depth = chunk.depth,
        .resume = {},
        .carry = chunk.k > span_start ? span_sums : Grid{},
        .out = k == span_end ? result : Destination{span_sums, false},
        .epilogue = &epilogue_,
        .next_a = a_.prefetch(chunk, following, steps),
        .next_b = b_.prefetch(chunk, following, streams_b ? 0 : steps),
        .b_ahead = 0,
        .b_dense = false,
    };
    switch (plan_.tiling.b_feed) {
      case Feed::streamed: stream_rows(sweep, b_.distance(chunk, following)); break;
      case Feed::transposed: stream_columns(sweep); break;
      default: sweep_tiles(sweep);
    }
  } while (k < span_end);
}

void BlockProduct::stream_columns(Sweep& sweep) const {
  const WordFormat& format = plan_.format;
  const std::int64_t strip_columns = strips_.kinds[0].size * format.lanes;
  const std::int64_t column_bytes = sweep.depth * format.element_bytes;
  sweep.b_dense = sweep.b.column == column_bytes;
  if (sweep.b_dense) {
    sweep.b_ahead = std::max(strip_columns * column_bytes, kDenseAheadBytes);
  } else {
    sweep.b_ahead =
        plan_.product.depth > kSumBlock ? kColumnAheadBytes : strip_columns * sweep.b.column;
  }
  sweep_tiles(sweep);
}

// Each pass reads a few whole rows of B, prefetches those of the next pass in the order of their
// addresses, and parks the block's sums.
void BlockProduct::stream_rows(Sweep& sweep, std::int64_t next_chunk_distance) const {
  const std::int64_t pass_rows = plan_.tiling.k_block;
  const std::int64_t row_bytes = columns_ * plan_.format.element_bytes;
  const std::int64_t adjoining_matrices = sweep.b.batch == row_bytes ? sweep.batches : 1;
  const std::int64_t run_bytes = row_bytes * adjoining_matrices;
  const std::int64_t step = ceil_div(row_bytes, strips_.pieces * row_tiles_.pieces);
  const bool read_in_order = strips_.pieces * row_tiles_.pieces * adjoining_matrices == 1;
  const auto aim = [&](std::int64_t next_pass_distance) {
    const auto first = reinterpret_cast<std::uintptr_t>(sweep.b.data);
    if (sweep.b.row == run_bytes) {
      const std::int64_t ahead =
          std::max(read_in_order ? 0 : sweep.depth * run_bytes, kDenseAheadBytes);
      sweep.next_b = {first + ahead, kEndlessRun, step, 0, 0};
    } else {
      const std::uintptr_t next = first + next_pass_distance;
      sweep.next_b = {next, next + run_bytes, step, run_bytes, sweep.b.row};
    }
  };

  const Grid block_sums = sums_grid(scratch_ + plan_.buffers.block_sums_at);
  const Grid carry = std::exchange(sweep.carry, {});
  const Destination out = std::exchange(sweep.out, {block_sums, false});
  std::int64_t rows_left = sweep.depth;
  for (; rows_left > pass_rows; rows_left -= pass_rows) {
    const std::int64_t pass_bytes = pass_rows * sweep.b.row;
    sweep.depth = pass_rows;
    aim(pass_bytes);
    sweep_tiles(sweep);
    sweep.a.data += plan_.format.words(pass_rows) * sweep.a.column;
    sweep.b.data += pass_bytes;
    next_chunk_distance -= pass_bytes;
    sweep.resume = block_sums;
  }
  sweep.depth = rows_left;
  sweep.carry = carry;
  sweep.out = out;
  aim(next_chunk_distance);
  sweep_tiles(sweep);
}

void BlockProduct::cut_into_tiles(const Extents& extents) {
  if (extents.rows == rows_ && extents.columns == columns_) return;
  rows_ = extents.rows;
  columns_ = extents.columns;
  const WordFormat& format = plan_.format;
  const std::int64_t vectors = ceil_div(columns_, format.lanes);
  strips_ = plan_.tiling.b_feed == Feed::prepacked
                ? EvenSplit::whole_first(vectors, plan_.tiling.strip_vectors)
                : EvenSplit(vectors, plan_.tiling.strip_vectors);
  row_tiles_ =
      EvenSplit(rows_, plan_.tiling.b_feed == Feed::transposed
                           ? max_transposing_rows(format.unit)
                           : max_tile_rows(format.unit, static_cast<int>(strips_.kinds[0].size)));
}

void BlockProduct::sweep_tiles(Sweep& sweep) const {
  const KernelSet& kernels = job_.kernels;
  const WordFormat& format = plan_.format;
  const Feed feed = plan_.tiling.b_feed;
  for (const EvenSplit::Kind& strips : strips_.kinds) {
    if (strips.pieces == 0) continue;
    if (b_.gives_strips()) sweep.b.row = strips.size * format.unit.bytes;
    const TileKernel* by_rows = feed == Feed::transposed ? kernels.transposing_tile
                                : feed == Feed::streamed ? kernels.streaming_tile[strips.size - 1]
                                                         : kernels.word_tile[strips.size - 1];
    const std::int64_t at_once = plan_.tiling.strip_by_strip ? 1 : strips.pieces;
    for (std::int64_t strip = 0; strip < strips.pieces; strip += at_once) {
      const std::int64_t first = (strips.first + strip * strips.size) * format.lanes;
      const std::int64_t last_vector = first + (at_once * strips.size - 1) * format.lanes;
      const auto last_lanes = static_cast<int>(std::min(format.lanes, columns_ - last_vector));
      for (const EvenSplit::Kind& rows : row_tiles_.kinds) {
        if (rows.pieces == 0) continue;
        by_rows[rows.size - 1](sweep, {rows.first, rows.pieces, first, at_once,
                                       static_cast<int>(strips.size), last_lanes});
      }
    }
  }
}

}  // namespace batchmm::cpu
