#include "cpu/strategies/job.hpp"

#include <algorithm>
#include <utility>

#include "cpu/kernels/dispatch.hpp"

namespace batchmm::cpu {
namespace {

// Stride prefetchers run tens of KiB past the end of a packed block. If that is another core's
// scratch they steal its lines, which costs up to half the speed on Zen 5.
constexpr std::int64_t kScratchGap = 128 << 10;

bool are_rows_contiguous(const Canonical& product) {
  return is_contiguous(product.n, kC) &&
         (!product.arithmetic.has_addend || is_contiguous(product.n, kAddend)) &&
         (!product.arithmetic.has_bias || is_contiguous(product.n, kBias));
}

}  // namespace

Job::Job(const Plan& plan, Isa isa, const Addresses& data)
    : plan(plan),
      kernels(kernels_for(isa, plan.product.dtype())),
      parts(team_size(static_cast<int>(plan.tiling.threads))),
      has_contiguous_rows(are_rows_contiguous(plan.product)),
      stores_sums_as_they_are(has_contiguous_rows && !plan.product.arithmetic.has_epilogue()),
      data_(data),
      scratch_step_(plan.buffers.bytes + (parts > 1 ? kScratchGap : 0)),
      scratch_(scratch_step_ * parts) {
  const Arithmetic& arithmetic = plan.product.arithmetic;
  for (int operand = 0; operand < kOperandCount; ++operand) {
    element_bytes_[operand] = size_of(arithmetic.dtype[operand]);
  }
  if (plan.product.swapped) std::swap(data_[kA], data_[kB]);
  // Empty inputs may be null, and are never read; any real address keeps the arithmetic defined.
  if (plan.product.depth == 0) data_[kA] = data_[kB] = scratch(0);
  if (!arithmetic.has_addend) data_[kAddend] = nullptr;
  if (!arithmetic.has_bias) data_[kBias] = nullptr;
}

Task Job::task(std::int64_t batch, std::int64_t row, std::int64_t column,
               const Extents& extents) const {
  Task task{data_, extents};
  unravel(plan.product.batch, batch,
          [&](const Axis& axis, std::int64_t position) { move(task.origin, axis, position); });
  move(task.origin, plan.product.m, row);
  move(task.origin, plan.product.n, column);
  return task;
}

Epilogue Job::epilogue(const Task& task) const {
  const Arithmetic& arithmetic = plan.product.arithmetic;
  return {output(task),
          arithmetic.alpha,
          {{grid(task, kAddend), is_narrow(kAddend), arithmetic.beta},
           {grid(task, kBias), is_narrow(kBias), 1}}};
}

TaskQueue::TaskQueue(const Job& job, int part) : job_(job) {
  const Tiling& tiling = job.plan.tiling;
  const std::int64_t batches = job.plan.product.batches;
  const std::int64_t head = batches - tiling.tail.matrices;
  head_ = share(part, {0, head}, tiling.m_block, tiling.n_block);
  if (head < batches)
    tail_ = share(part, {head, batches}, tiling.tail.m_block, tiling.tail.n_block);
}

TaskQueue::Share TaskQueue::share(int part, const Range& matrices, std::int64_t m_block,
                                  std::int64_t n_block) const {
  const std::int64_t m_blocks = ceil_div(job_.plan.product.m.extent, m_block);
  const std::int64_t n_blocks = ceil_div(job_.plan.product.n.extent, n_block);
  const std::int64_t units = matrices.size() * m_blocks * n_blocks;
  return {matrices.begin,
          m_block,
          n_block,
          m_blocks,
          n_blocks,
          job_.plan.tiling.interleave ? Range{part, units} : even_share(units, job_.parts, part)};
}

void TaskQueue::pop(Task& task, const Task* last) {
  const Canonical& product = job_.plan.product;
  const Tiling& tiling = job_.plan.tiling;
  auto& [first_matrix, m_block, n_block, m_blocks, n_blocks, units] = head_.empty() ? tail_ : head_;
  const std::int64_t unit = units.begin;
  const std::int64_t blocks = m_blocks * n_blocks;
  if (blocks == 1 && !tiling.interleave) {
    const Axis& run = product.inner_batch();
    if (left_in_run_ > 0) {
      task.origin = last->origin;
      job_.move(task.origin, run, last->extents.batches);
    } else {
      task = job_.task(first_matrix + unit, 0, 0, {});
      left_in_run_ = run.extent - (first_matrix + unit) % run.extent;
    }
    task.extents = {std::min({tiling.batch_block, left_in_run_, units.size()}), product.m.extent,
                    product.n.extent};
    units.begin += task.extents.batches;
    left_in_run_ -= task.extents.batches;
    return;
  }
  units.begin += tiling.interleave ? job_.parts : 1;
  const TilePosition block = window_order(unit % blocks, m_blocks, n_blocks, tiling.window);
  const std::int64_t row = block.row * m_block;
  const std::int64_t column = block.column * n_block;
  task = job_.task(
      first_matrix + unit / blocks, row, column,
      {1, std::min(m_block, product.m.extent - row), std::min(n_block, product.n.extent - column)});
}

}  // namespace batchmm::cpu
