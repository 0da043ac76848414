#include "cpu/run/execute.hpp"

#include <utility>

#include "cpu/runtime/memory.hpp"
#include "cpu/strategies/copy.hpp"
#include "cpu/strategies/nests.hpp"

namespace batchmm::cpu {
namespace {

void run_nest(const Job& job) {
  switch (job.plan.tiling.nest) {
    case Nest::epilogue: return run_epilogue(job);
    case Nest::outer: return run_outer(job);
    case Nest::merged: return run_merged(job);
    case Nest::batch_lanes: return run_batch_lanes(job);
    case Nest::across_batch: return run_across_batch(job);
    case Nest::blocks: return run_blocks(job);
    case Nest::spans: return run_spans(job);
    case Nest::span_lanes: return run_span_lanes(job);
    case Nest::integers: return;  // Run below, since it needs no Job.
  }
}

void run(const Plan& plan, const Addresses& data) {
  if (plan.tiling.nest == Nest::integers) return run_integers(plan, data);
  // The careful kernels take five instructions for one, so they run only after an underflow.
  for (const Isa isa : {plan.machine.isa, Isa::neon_careful}) {
    const Job job(plan, isa, data);
    run_nest(job);
    if (!job.may_have_flushed_too_much() || isa == Isa::neon_careful) return;
  }
}

void run_through_copy(const Problem& problem, const Plan& plan, Addresses data) {
  const Problem dense = problem.with_dense_output();
  const Memory copy = allocate(dense.footprint[kC].end, "a copy of C, which overlaps an input");
  char* c = std::exchange(data[kC], copy.get());
  // The layout of C may rule the forced strategy out, and no strategy changes a bit.
  run(Plan(dense, plan.machine, std::nullopt, plan.tiling.b_feed == Feed::prepacked), data);
  copy_from_dense(problem, c, copy.get());
}

}  // namespace

void copy_from_dense(const Problem& problem, char* c, char* dense) {
  const std::int64_t bytes = size_of(problem.arithmetic.dtype[kC]);
  Axes batch{{1, {}}};
  std::int64_t batches = 1;
  for (const BatchLevel& level : problem.batch) {
    if (level.summed) continue;
    batch.push_back(level.axis);
    batches *= level.axis.extent;
  }
  const Extents matrix{1, problem.m.extent, problem.n.extent};
  for (std::int64_t index = 0; index < batches; ++index) {
    Grid to{c, 0, problem.m.stride[kC] * bytes, problem.n.stride[kC] * bytes};
    unravel(batch, index, [&](const Axis& axis, std::int64_t position) {
      to.data += position * axis.stride[kC] * bytes;
    });
    const std::int64_t row = matrix.columns * bytes;
    copy_elements(to, {dense + index * matrix.rows * row, 0, row, bytes}, matrix, bytes);
  }
}

void execute(const Problem& problem, const Plan& plan, const Addresses& data) {
  problem.check(data);
  if (problem.footprint[kC].empty()) return;
  const bool may_reread_addend =
      data[kAddend] == data[kC] && FloatMode::can_flush_too_much(plan.product.dtype());
  may_reread_addend || problem.output_overlaps_input(data) ? run_through_copy(problem, plan, data)
                                                           : run(plan, data);
}

}  // namespace batchmm::cpu
