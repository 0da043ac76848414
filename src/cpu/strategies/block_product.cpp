#include "cpu/strategies/block_product.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "cpu/strategies/copy.hpp"

namespace batchmm::cpu {
namespace {

// Far enough to cover the latency of memory, and near enough to stay in L1 until it is read.
constexpr std::int64_t kAheadBytes = 4096;
// The same for each of many lines that are read side by side.
constexpr std::int64_t kLineAheadBytes = 256;

}  // namespace

BlockProduct::BlockProduct(const Job& job, char* scratch)
    : job_(job), plan_(job.plan), scratch_(scratch), a_(job, kA, scratch), b_(job, kB, scratch) {}

Grid BlockProduct::sums_grid(char* sums) const {
  const std::int64_t row = plan_.buffers.sums_row;
  return {sums, plan_.tiling.m_block * row, row, plan_.format.word_bytes};
}

void BlockProduct::run(const Task& task, const Task* next) {
  const std::int64_t depth = plan_.product.depth;
  if (depth <= kSumSpan) return sum_span(task, 0, nullptr, {next, 0});

  const Buffers& buffers = plan_.buffers;
  char* total = scratch_ + buffers.total_sums_at;
  char* span = scratch_ + buffers.span_sums_at;
  // Both are added whole, with the padding that tiles do not write.
  std::memset(total, 0, buffers.sums);
  std::memset(span, 0, buffers.sums);
  for (std::int64_t k = 0; k < depth; k += kSumSpan) {
    sum_span(task, k, span, k + kSumSpan < depth ? Chunk{&task, k + kSumSpan} : Chunk{next, 0});
    job_.kernels.accumulate(total, span, 0, 1, buffers.sums / plan_.format.word_bytes);
  }
  job_.finish(task, sums_grid(total));
}

void BlockProduct::sum_span(const Task& task, std::int64_t k, char* sums, const Chunk& next) {
  const Grid span_sums = sums_grid(sums ? sums : scratch_ + plan_.buffers.span_sums_at);
  const std::int64_t span_start = k;
  const std::int64_t span_end = std::min(k + kSumSpan, plan_.product.depth);
  // K = 0 takes one empty chunk, which leaves zeros.
  do {
    const Chunk chunk{&task, k};
    const std::int64_t depth = std::min(kSumBlock, span_end - k);
    k += depth;
    Routine& routine = fetch(chunk, depth, k == span_end ? next : Chunk{&task, k});
    Sweep& sweep = routine.sweep;
    sweep.carry.data = chunk.k > span_start ? span_sums.data : nullptr;
    sweep.epilogue = nullptr;
    if (k < span_end || sums) {
      sweep.out = {span_sums, false};
    } else if (job_.stores_sums_as_they_are) {
      sweep.out = job_.output(task);
    } else {
      epilogue_ = job_.epilogue(task);
      sweep.epilogue = &epilogue_;
      sweep.out = job_.has_contiguous_rows ? epilogue_.c : Destination{};
    }
    sweep_groups(routine);
  } while (k < span_end);
}

void BlockProduct::sum_chunk(const Chunk& chunk, std::int64_t depth, char* sums,
                             const Chunk& next) {
  Routine& routine = fetch(chunk, depth, next);
  routine.sweep.epilogue = nullptr;
  routine.sweep.out = {sums_grid(sums), false};
  sweep_groups(routine);
}

BlockProduct::Routine& BlockProduct::fetch(const Chunk& chunk, std::int64_t depth,
                                           const Chunk& next) {
  Routine& routine = routines_[depth / kSumBlock];
  if (routine.depth != depth || routine.extents != chunk.task->extents)
    prepare(routine, *chunk.task, depth);
  Sweep& sweep = routine.sweep;
  sweep.a.data = a_.fetch(routine.a, chunk);
  sweep.b.data = b_.fetch(routine.b, chunk);
  a_.aim(sweep.next_a, routine.a, chunk, next);
  b_.aim(sweep.next_b, routine.b, chunk, next);
  sweep.stream.column_bytes_left = sweep.stream.column_bytes - chunk.k * plan_.format.element_bytes;
  return routine;
}

void BlockProduct::prepare(Routine& routine, const Task& task, std::int64_t depth) const {
  const auto [batches, rows, columns] = routine.extents = task.extents;
  routine.depth = depth;
  routine.cover.cut(plan_, job_.kernels, rows, columns);

  // Word tiles prefetch at each step. The others prefetch B for themselves, and each row of A
  // now and then.
  const WordFormat& format = plan_.format;
  const Feed feed = plan_.tiling.b_feed;
  const bool streams = feed == Feed::streamed || feed == Feed::transposed;
  const std::int64_t words = format.words(depth);
  const std::int64_t steps =
      batches *
      (streams
           ? rows * ceil_div(words, feed == Feed::streamed ? kStepsPerPrefetchOfA : format.lanes) *
                 ceil_div(format.vectors(columns), plan_.tiling.strip_vectors)
           : routine.cover.tiles() * words);
  a_.prepare(routine.a, task, depth, routine.cover.strips(), steps);
  b_.prepare(routine.b, task, depth, routine.cover.strips(), streams ? 0 : steps);

  Sweep& sweep = routine.sweep;
  sweep.a = transposed(routine.a.words);
  sweep.b = routine.b.words;
  sweep.prefetches_straight =
      routine.a.next.run_end == kEndlessRun && routine.b.next.run_end == kEndlessRun;
  sweep.c_ahead = output_ahead();
  sweep.depth = depth;
  sweep.carry = sums_grid(nullptr);
  sweep.stream.column_bytes = plan_.product.depth * format.element_bytes;
  if (feed == Feed::transposed) {
    Stream& stream = sweep.stream;
    const std::int64_t strip_bytes =
        plan_.tiling.strip_vectors * format.lanes * stream.column_bytes;
    stream.in_order = sweep.b.column == stream.column_bytes && plan_.product.depth <= kSumBlock &&
                      strip_bytes <= plan_.machine.l1_bytes / 2;
    stream.b_ahead =
        stream.in_order ? 2 * kAheadBytes : std::min(kLineAheadBytes, stream.column_bytes);
  }
  if (feed == Feed::streamed) sweep.stream = stream_of(sweep, columns);
  prepare_groups(routine);
}

// What is prefetched a whole task ahead falls back to L2 before it is read. So tiles of all shapes
// go over a few matrices at a time, while the next few are prefetched.
void BlockProduct::prepare_groups(Routine& routine) const {
  const std::int64_t matrices = routine.matrices_at_once = routine.extents.batches;
  routine.ahead = {};
  if (plan_.tiling.b_feed == Feed::streamed) return;
  // A lone tile reads B in order, so it need look only a little ahead.
  if (routine.cover.tiles() == 1 && b_.is_one_run(routine.b)) routine.ahead[kB] = kAheadBytes;
  if (matrices == 1) return;
  const std::array steps{a_.is_one_run(routine.a) ? routine.sweep.a.batch : 0,
                         b_.is_one_run(routine.b) ? routine.sweep.b.batch : 0};
  if (steps[kA] + steps[kB] == 0) return;
  const std::int64_t at_once =
      std::max<std::int64_t>(plan_.machine.l1_bytes / 6 / (steps[kA] + steps[kB]), 1);
  if (at_once >= matrices || routine.ahead[kB] != 0) return;
  routine.matrices_at_once = at_once;
  routine.ahead = {at_once * steps[kA], at_once * steps[kB]};
}

void BlockProduct::sweep_groups(Routine& routine) {
  Sweep& sweep = routine.sweep;
  const Range matrices{0, routine.extents.batches};
  for (std::int64_t first = 0; first < matrices.end; first += routine.matrices_at_once) {
    const auto aim = [&](PrefetchCursor& cursor, const Feeder::Recipe& recipe, const Grid& grid,
                         std::int64_t ahead) {
      if (ahead == 0) return;
      cursor = recipe.next;
      cursor.at = reinterpret_cast<std::uintptr_t>(grid.data) + first * grid.batch + ahead;
    };
    aim(sweep.next_a, routine.a, sweep.a, routine.ahead[kA]);
    aim(sweep.next_b, routine.b, sweep.b, routine.ahead[kB]);
    routine.cover.run(sweep, matrices.part(first, routine.matrices_at_once));
  }
}

// Prefetching C pays only if it is far from the caches and there is little else to do.
std::int64_t BlockProduct::output_ahead() const {
  constexpr std::int64_t kShallowDepth = 32;
  constexpr std::int64_t kRowsAhead = 8;
  const Canonical& product = plan_.product;
  const std::int64_t row = job_.step(product.m, kC);
  const double bytes = 1.0 * product.batches * product.m.extent * row;
  if (product.depth > kShallowDepth || !job_.has_contiguous_rows || bytes < plan_.machine.l3_bytes)
    return 0;
  return kRowsAhead * row <= 2 * kAheadBytes ? std::max(kAheadBytes, kRowsAhead * row)
                                             : 2 * kLineAheadBytes;
}

Stream BlockProduct::stream_of(const Sweep& sweep, std::int64_t columns) const {
  const Tiling& tiling = plan_.tiling;
  Stream stream{.b_ahead = kLineAheadBytes,
                .pass_depth = tiling.k_block,
                .together = tiling.matrices_together,
                .parked = sums_grid(scratch_ + plan_.buffers.block_sums_at),
                .column_bytes = 0,
                .column_bytes_left = 0,
                .in_order = false};
  const std::int64_t budget = plan_.machine.l1_bytes / 2;
  const std::int64_t side_by_side = tiling.stacks ? 2 : stream.together;
  const std::int64_t row_bytes = columns * plan_.format.element_bytes * side_by_side;
  const bool one_strip =
      stream.pass_depth == kSumBlock && columns <= tiling.strip_vectors * plan_.format.lanes;
  const std::int64_t pass =
      one_strip ? 1 : std::clamp<std::int64_t>(sweep.depth, 1, stream.pass_depth);
  const std::int64_t group_bytes = row_bytes * plan_.product.depth;
  if (group_bytes <= budget && plan_.product.depth <= kSumBlock && sweep.b.batch != 0 &&
      group_bytes > 0) {
    // A later group of whole matrices,
    stream.b_ahead = ceil_div(kAheadBytes, group_bytes) * side_by_side * sweep.b.batch;
  } else if (pass * row_bytes <= budget) {
    // or a later pass. Longer rows can only be prefetched along themselves.
    stream.b_ahead = ceil_div(kAheadBytes, pass * row_bytes) * pass * sweep.b.row;
  }
  return stream;
}

}  // namespace batchmm::cpu
