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
      steps_{nullptr, job.step(job.plan.product.inner_batch(), operand),
             job.step(job.plan.product.inner_k(), operand),
             job.step(job.plan.product.free_axis(operand), operand)},
      scratch_(scratch) {}

Feeder::Block Feeder::block(const Task& task) const {
  const bool shared = feed_ == Feed::resident && steps_.batch == 0;
  return {task.origin[operand_], shared ? 1 : task.extents.batches,
          operand_ == kA ? task.extents.rows : task.extents.columns};
}

Grid Feeder::locate(const Task& task, std::int64_t k) const {
  Grid grid = steps_;
  grid.data = task.origin[operand_];
  if (storage_.flat_k || k == 0) {
    grid.data += k * steps_.row;
  } else {
    unravel(job_.plan.product.k, k, [&](const Axis& axis, std::int64_t position) {
      grid.data += position * job_.step(axis, operand_);
    });
  }
  return grid;
}

bool Feeder::needs_gathering(const Chunk& chunk) const {
  if (storage_.is_direct() || chunk.depth == 0 || feed_ == Feed::prepacked) return false;
  const std::int64_t run = job_.plan.product.inner_k().extent;
  return !storage_.unit_stride || chunk.k % run + chunk.depth > run;
}

Grid Feeder::gather(const Chunk& chunk) const {
  const auto [origin, matrices, lines] = block(*chunk.task);
  const std::int64_t bytes = format_.element_bytes;
  const Grid dense{scratch_ + buffer_.gathered_at, lines * chunk.depth * bytes,
                   storage_.along_k ? bytes : lines * bytes,
                   storage_.along_k ? chunk.depth * bytes : bytes};
  const std::int64_t run = job_.plan.product.inner_k().extent;
  Grid to = dense;
  for (std::int64_t k = chunk.k, end = k + chunk.depth; k < end;) {
    const std::int64_t depth = storage_.flat_k ? end - k : std::min(end - k, run - k % run);
    copy_elements(to, locate(*chunk.task, k), {matrices, depth, lines}, bytes);
    to.data += depth * to.row;
    k += depth;
  }
  return dense;
}

Grid Feeder::source(const Chunk& chunk) const {
  return needs_gathering(chunk) ? gather(chunk) : locate(*chunk.task, chunk.k);
}

void Feeder::pack(const Chunk& chunk, const Grid& to, const EvenSplit& strips) const {
  const auto [origin, matrices, lines] = block(*chunk.task);
  const Grid from = source(chunk);
  const KernelSet& kernels = job_.kernels;
  if (operand_ == kA) {
    const Packing packing{from, to, matrices, lines, chunk.depth, ceil_div(lines, format_.lanes)};
    return storage_.along_k ? kernels.pack_lines(packing) : kernels.pack_strips(packing);
  }
  for (const EvenSplit::Kind& kind : strips.kinds) {
    if (kind.pieces == 0) continue;
    const std::int64_t first = kind.first * format_.lanes;
    Packing packing{from,        to,
                    matrices,    std::min(kind.pieces * kind.size * format_.lanes, lines - first),
                    chunk.depth, kind.size};
    packing.from.data += first * from.column;
    packing.to.data += first * to.column;
    packing.to.row = kind.size * format_.unit.bytes;
    storage_.along_k ? kernels.pack_strips_transposed(packing) : kernels.pack_strips(packing);
  }
}

Grid Feeder::fetch(const Chunk& chunk, const EvenSplit& strips) {
  if (!packs()) {
    Grid grid = source(chunk);
    if (feed_ == Feed::in_place && format_.dot) grid.row = format_.word_bytes;
    return grid;
  }
  const Block wanted = block(*chunk.task);
  Grid packed{scratch_ + buffer_.packed_at, wanted.matrices > 1 ? buffer_.packed_matrix : 0,
              format_.word_bytes, format_.word_bytes};
  if (operand_ == kB) {
    packed.column *= format_.words(chunk.depth);
  } else {
    (storage_.along_k ? packed.column : packed.row) = buffer_.packed_step;
  }
  if (feed_ == Feed::resident) {
    packed.data += chunk.k / kSumBlock * buffer_.packed_chunk;
    if (wanted == resident_) return packed;
    // The buffer holds a block only once its last chunk is in.
    resident_ = chunk.k + chunk.depth == job_.plan.product.depth ? wanted : Block{};
  }
  pack(chunk, packed, strips);
  return packed;
}

PrefetchCursor Feeder::prefetch(const Chunk& current, const Chunk& next, std::int64_t steps) const {
  const PrefetchCursor idle{reinterpret_cast<std::uintptr_t>(scratch_), kEndlessRun, 0, 0, 0};
  if (next.task == nullptr || steps == 0 || needs_gathering(next)) return idle;
  const Block wanted = block(*next.task);
  if (wanted == resident_ || (wanted == block(*current.task) && next.k == current.k)) return idle;

  std::int64_t run_bytes = (storage_.along_k ? next.depth : wanted.lines) * format_.element_bytes;
  std::int64_t runs = storage_.along_k ? wanted.lines : next.depth;
  std::int64_t run_stride = storage_.along_k ? steps_.column : steps_.row;
  if (feed_ == Feed::prepacked) {
    run_bytes = wanted.lines * steps_.column;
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
  if (join_runs(wanted.matrices, steps_.batch)) join_runs(1, 0);

  const auto first = reinterpret_cast<std::uintptr_t>(locate(*next.task, next.k).data);
  // A run that starts inside a line reaches into one more.
  if ((first | run_stride) % kCacheLine != 0) run_bytes += kCacheLine - 1;
  const std::int64_t step = std::min(kCacheLine, ceil_div(runs * run_bytes, steps));
  return {first, first + run_bytes, step, run_bytes, run_stride};
}

std::int64_t Feeder::distance(const Chunk& current, const Chunk& next) const {
  if (next.task == nullptr || needs_gathering(current)) return 0;
  return locate(*next.task, next.k).data - locate(*current.task, current.k).data;
}

}  // namespace batchmm::cpu
