#include "cpu/strategies/feeder.hpp"

#include <algorithm>

#include "cpu/strategies/copy.hpp"

namespace batchmm::cpu {

Feeder::Feeder(const Job& job, Operand operand, char* scratch)
    : job_(job),
      format_(job.plan.format),
      buffer_(job.plan.buffers.input[operand]),
      operand_(operand),
      feed_(job.plan.tiling.feed(operand)),
      storage_(job.plan.product, operand),
      gathers_(!storage_.is_direct() && feed_ != Feed::prepacked),
      steps_{nullptr, job.step(job.plan.product.inner_batch(), operand),
             job.step(job.plan.product.inner_k(), operand),
             job.step(job.plan.product.free_axis(operand), operand)},
      scratch_(scratch) {
  if (job.plan.tiling.splits_k()) steps_.batch = kSumBlock * steps_.row;
}

Feeder::Block Feeder::block(const Task& task) const {
  const bool shared = feed_ == Feed::resident && steps_.batch == 0;
  return {task.origin[operand_], shared ? 1 : task.extents.batches,
          operand_ == kA ? task.extents.rows : task.extents.columns};
}

char* Feeder::locate(const Task& task, std::int64_t k) const {
  char* first = task.origin[operand_];
  if (storage_.flat_k || k == 0) return first + k * steps_.row;
  unravel(job_.plan.product.k, k, [&](const Axis& axis, std::int64_t position) {
    first += position * job_.step(axis, operand_);
  });
  return first;
}

void Feeder::prepare(Recipe& recipe, const Task& task, std::int64_t depth, const Split& strips,
                     std::int64_t steps) const {
  const auto [origin, matrices, lines] = block(task);
  const std::int64_t bytes = format_.element_bytes;
  recipe.block = {matrices, depth, lines};
  recipe.source = steps_;
  if (gathers_) {
    recipe.source = {nullptr, lines * depth * bytes, storage_.along_k ? bytes : lines * bytes,
                     storage_.along_k ? depth * bytes : bytes};
  }
  recipe.next = cursor_over(recipe.block, origin, steps);
  recipe.pieces.clear();
  if (!packs()) {
    recipe.words = recipe.source;
    if (feed_ == Feed::in_place && format_.dot) recipe.words.row = format_.word_bytes;
    return;
  }
  recipe.words = {nullptr, matrices > 1 ? buffer_.packed_matrix : 0, format_.word_bytes,
                  format_.word_bytes};
  operand_ == kA ? prepare_lines(recipe) : prepare_strips(recipe, strips);
}

void Feeder::prepare_lines(Recipe& recipe) const {
  const auto [matrices, depth, lines] = recipe.block;
  const Grid& source = recipe.source;
  const std::int64_t bytes = format_.element_bytes;
  const bool dense =
      storage_.along_k ? source.column == depth * bytes : source.row == lines * bytes;
  const bool short_lines = (storage_.along_k ? depth : lines) < 4 * format_.lanes;
  const bool keeps_order = !format_.paired || (storage_.along_k && depth % 2 == 0);
  if (dense && short_lines && keeps_order && !format_.dot) {
    // Short lines that adjoin are widened as one, which fills the vectors.
    const std::int64_t widening = format_.word_bytes / bytes;
    const std::int64_t joined = source.batch == lines * depth * bytes ? matrices : 1;
    recipe.words = {nullptr, joined > 1 ? source.batch * widening : recipe.words.batch,
                    source.row * widening, source.column * widening};
    recipe.pack = job_.kernels.pack_lines;
    recipe.pieces.push_back(
        {{source, recipe.words, matrices / joined, 1, joined * lines * depth, 0}, 0, 0});
    return;
  }
  (storage_.along_k ? recipe.words.column : recipe.words.row) = buffer_.packed_step;
  recipe.pack = storage_.along_k ? job_.kernels.pack_lines : job_.kernels.pack_strips;
  recipe.pieces.push_back(
      {{source, recipe.words, matrices, lines, depth, format_.vectors(lines)}, 0, 0});
}

void Feeder::prepare_strips(Recipe& recipe, const Split& strips) const {
  const auto [matrices, depth, lines] = recipe.block;
  recipe.words.column *= format_.words(depth);
  recipe.pack = storage_.along_k ? job_.kernels.pack_strips_transposed : job_.kernels.pack_strips;
  for (const Split::Kind& kind : strips.kinds) {
    if (kind.pieces == 0) continue;
    const std::int64_t first = kind.first * format_.lanes;
    const std::int64_t end = std::min(kind.end() * format_.lanes, lines);
    Grid to = recipe.words;
    to.row = kind.size * format_.unit.bytes;
    recipe.pieces.push_back({{recipe.source, to, matrices, end - first, depth, kind.size},
                             first * recipe.source.column,
                             first * to.column});
  }
}

char* Feeder::gather(const Recipe& recipe, const Chunk& chunk) const {
  const auto [matrices, depth, lines] = recipe.block;
  Grid to = recipe.source;
  to.data = scratch_ + buffer_.gathered_at;
  Grid from = steps_;
  if (storage_.flat_k) {
    from.data = locate(*chunk.task, chunk.k);
    copy_elements(to, from, recipe.block, format_.element_bytes);
    return to.data;
  }
  // K is a row of runs, as many of which as follow one another are copied at once.
  const Axis& outer = job_.plan.product.k.from_end(2);
  const std::int64_t run = job_.plan.product.inner_k().extent;
  for (std::int64_t k = chunk.k, end = k + depth; k < end;) {
    const std::int64_t part = std::min(end - k, run - k % run);
    const std::int64_t runs =
        part < run ? 1 : std::min((end - k) / run, outer.extent - k / run % outer.extent);
    char* first = locate(*chunk.task, k);
    for (std::int64_t matrix = 0; matrix < matrices; ++matrix) {
      copy_elements(
          {to.data + matrix * to.batch, run * to.row, to.row, to.column},
          {first + matrix * from.batch, job_.step(outer, operand_), from.row, from.column},
          {runs, part, lines}, format_.element_bytes);
    }
    to.data += runs * part * to.row;
    k += runs * part;
  }
  return scratch_ + buffer_.gathered_at;
}

char* Feeder::fetch(Recipe& recipe, const Chunk& chunk) {
  char* packed = scratch_ + buffer_.packed_at;
  if (feed_ == Feed::resident) {
    packed += chunk.k / kSumBlock * buffer_.packed_chunk;
    const Block wanted = block(*chunk.task);
    if (wanted == resident_) return packed;
    // The buffer holds a block only once its last chunk is in.
    resident_ = chunk.k + recipe.block.rows == job_.plan.product.depth ? wanted : Block{};
  }
  char* source = gathers_ ? gather(recipe, chunk) : locate(*chunk.task, chunk.k);
  for (auto& [packing, from_offset, to_offset] : recipe.pieces) {
    packing.from.data = source + from_offset;
    packing.to.data = packed + to_offset;
    recipe.pack(packing);
  }
  return packs() ? packed : source;
}

PrefetchCursor Feeder::cursor_over(const Extents& block, const char* first,
                                   std::int64_t steps) const {
  const auto [matrices, depth, lines] = block;
  if (steps == 0 || gathers_) return {0, kEndlessRun, 0, 0, 0};
  std::int64_t run_bytes = (storage_.along_k ? depth : lines) * format_.element_bytes;
  std::int64_t runs = storage_.along_k ? lines : depth;
  std::int64_t run_stride = storage_.along_k ? steps_.column : steps_.row;
  if (feed_ == Feed::prepacked) {
    run_bytes = lines * steps_.column;
    runs = 1;
  }
  // Runs with less than a line between them are one run, and then the matrices are the runs.
  const auto join_runs = [&](std::int64_t outer_runs, std::int64_t outer_stride) {
    if (runs > 1 && (run_stride < 0 || run_stride >= run_bytes + kCacheLine)) return false;
    run_bytes += (runs - 1) * run_stride;
    runs = outer_runs;
    run_stride = outer_stride;
    return true;
  };
  if (runs > 1 && matrices > 1 && steps_.batch == run_bytes) {
    run_bytes *= matrices;
  } else if (join_runs(matrices, steps_.batch)) {
    join_runs(1, 0);
  }
  // A run that starts inside a line reaches into one more.
  if ((reinterpret_cast<std::uintptr_t>(first) | run_stride) % kCacheLine != 0)
    run_bytes += kCacheLine - 1;
  const std::int64_t widest =
      operand_ == kB && runs == 1 ? job_.plan.tiling.strip_vectors * format_.unit.bytes : 0;
  const std::int64_t step =
      std::min(std::max(kCacheLine, widest), ceil_div(runs * run_bytes, steps));
  return {0, runs == 1 ? kEndlessRun : run_bytes, step, run_bytes, run_stride};
}

void Feeder::aim(PrefetchCursor& cursor, const Recipe& recipe, const Chunk& current,
                 const Chunk& next) const {
  const bool has_it =
      next.task == nullptr || recipe.next.step == 0 ||
      next.task->origin[operand_] == resident_.origin ||
      (next.task->origin[operand_] == current.task->origin[operand_] && next.k == current.k);
  if (has_it) {
    // An address that is surely in L1; one on an untouched page would cost a page walk each time.
    cursor = {reinterpret_cast<std::uintptr_t>(this), kEndlessRun, 0, 0, 0};
    return;
  }
  cursor = recipe.next;
  cursor.at = reinterpret_cast<std::uintptr_t>(locate(*next.task, next.k));
  if (cursor.run_end != kEndlessRun) cursor.run_end += cursor.at;
}

}  // namespace batchmm::cpu
