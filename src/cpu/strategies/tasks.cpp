// The nests that deal out blocks of C.
#include <algorithm>
#include <cstring>

#include "cpu/strategies/block_product.hpp"
#include "cpu/strategies/lanes.hpp"
#include "cpu/strategies/merge_tables.hpp"
#include "cpu/strategies/nests.hpp"

namespace batchmm::cpu {
namespace {

template <class Work>
void for_each_task(const Job& job, const Work& work) {
  job.in_parallel([&](int part, char* scratch) {
    TaskQueue(job, part).for_each([&](const Task& task, const Task*) { work(task, scratch); });
  });
}

// Lets `kernel` write `directly` to C, or else to dense sums that then go to C.
template <class Kernel>
void multiply_task(const Job& job, const Task& task, char* scratch, bool directly,
                   const Kernel& kernel) {
  const Grid sums = job.dense_sums(scratch + job.plan.buffers.span_sums_at, task.extents);
  kernel(Product{job.grid(task, kA), job.grid(task, kB),
                 directly ? job.output(task) : Destination{sums, false}, task.extents,
                 job.plan.product.depth});
  if (!directly) job.finish(task, sums);
}

}  // namespace

void run_epilogue(const Job& job) {
  job.in_parallel([&](int part, char* scratch) {
    char* zeros = scratch + job.plan.buffers.span_sums_at;
    std::memset(zeros, 0, job.plan.buffers.sums);
    TaskQueue(job, part).for_each([&](const Task& task, const Task*) {
      job.finish(task, job.dense_sums(zeros, task.extents));
    });
  });
}

void run_outer(const Job& job) {
  for_each_task(job, [&](const Task& task, char* scratch) {
    multiply_task(job, task, scratch, job.stores_sums_as_they_are, job.kernels.outer_product);
  });
}

void run_merged(const Job& job) {
  const Canonical& product = job.plan.product;
  const MergeTables tables = make_merge_tables(product, job.plan.format, job.plan.tiling);
  const MergeKernel kernel = job.kernels.merge[product.depth - 1][job.plan.tiling.merge_windows];
  const bool dense_output = (tables.rows == 1 || product.m.stride[kC] == product.n.extent) &&
                            (tables.matrices == 1 || product.inner_batch().stride[kC] ==
                                                         product.m.extent * product.n.extent);
  for_each_task(job, [&](const Task& task, char* scratch) {
    multiply_task(job, task, scratch, dense_output && job.stores_sums_as_they_are,
                  [&](Product part) {
                    const std::int64_t left_over = part.extents.batches % tables.matrices;
                    const std::int64_t whole = part.extents.batches -= left_over;
                    kernel(part, tables);
                    if (left_over == 0) return;
                    MergeTables last = tables;
                    last.matrices = part.extents.batches = left_over;
                    for (Grid* grid : {&part.a, &part.b, &part.out.grid})
                      grid->data += whole * grid->batch;
                    kernel(part, last);
                  });
  });
}

void run_batch_lanes(const Job& job) {
  const Canonical& product = job.plan.product;
  const std::int64_t lanes = job.plan.format.lanes;
  const std::array steps{job.step(product.inner_batch(), kA), job.step(product.inner_batch(), kB)};
  const bool dense_output = product.m.extent == 1 || product.m.stride[kC] == product.n.extent;
  job.in_parallel([&](int part, char* scratch) {
    LaneGroup group(job, scratch, product.depth, {lanes * steps[kA], lanes * steps[kB]});
    LaneSource sources[2];
    std::int64_t matrices = 0;  // That the offsets are for; any other lanes repeat the last.
    const auto multiply = [&](const Product& run) {
      Destination out = run.out;
      for (std::int64_t first = 0; first < run.extents.batches; first += lanes) {
        if (const std::int64_t now = std::min(lanes, run.extents.batches - first);
            now != matrices) {
          matrices = now;
          for (std::int64_t lane = 0; lane < lanes; ++lane) {
            for (const Operand operand : {kA, kB})
              sources[operand].offsets[lane] = std::min(lane, matrices - 1) * steps[operand];
          }
        }
        sources[kA].data = run.a.data + first * steps[kA];
        sources[kB].data = run.b.data + first * steps[kB];
        out.grid.data = run.out.grid.data + first * out.grid.batch;
        group.multiply(sources, matrices, out);
      }
    };
    TaskQueue(job, part).for_each([&](const Task& task, const Task*) {
      multiply_task(job, task, scratch, dense_output && job.stores_sums_as_they_are, multiply);
    });
  });
}

void run_across_batch(const Job& job) {
  const Canonical& product = job.plan.product;
  const auto sum = [&](Product part, char* block_sums) {
    char* sums = part.out.grid.data;
    for (std::int64_t k = 0; k < product.depth; k += kSumBlock) {
      part.depth = std::min(kSumBlock, product.depth - k);
      job.kernels.across_batch(part);
      if (k > 0) job.kernels.accumulate(sums, block_sums, 0, 1, part.extents.batches);
      part.a.data += part.depth * part.a.column;
      part.b.data += part.depth * part.b.row;
      part.out.grid.data = block_sums;
    }
  };
  for_each_task(job, [&](const Task& task, char* scratch) {
    if (!product.arithmetic.has_epilogue() && product.depth <= kSumBlock)
      return multiply_task(job, task, scratch, /*directly=*/true, job.kernels.across_batch);
    // With one element of each matrix at a time, the sums too are contiguous along the batch.
    for (std::int64_t row = 0; row < task.extents.rows; ++row) {
      Task element{task.origin, {task.extents.batches, 1, 1}};
      job.move(element.origin, product.m, row);
      for (std::int64_t column = 0; column < task.extents.columns; ++column) {
        multiply_task(job, element, scratch, /*directly=*/false, [&](const Product& part) {
          sum(part, scratch + job.plan.buffers.block_sums_at);
        });
        job.move(element.origin, product.n, 1);
      }
    }
  });
}

void run_blocks(const Job& job) {
  job.in_parallel([&](int part, char* scratch) {
    BlockProduct product(job, scratch);
    TaskQueue(job, part).for_each(
        [&](const Task& task, const Task* next) { product.run(task, next); });
  });
}

}  // namespace batchmm::cpu
