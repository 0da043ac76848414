// The nests that deal out blocks of C.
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
    for (TaskQueue tasks(job, part); !tasks.empty();) work(tasks.pop(), scratch);
  });
}

// Lets `kernel` write to `direct` or, if that is absent, to dense sums that then go to C.
template <class Kernel>
void multiply_task(const Job& job, const Task& task, char* scratch, const Destination& direct,
                   const Kernel& kernel) {
  const Grid sums = job.dense_sums(scratch + job.plan.buffers.span_sums_at, task.extents);
  kernel(Product{job.grid(task, kA), job.grid(task, kB),
                 direct.grid.data ? direct : Destination{sums, false}, task.extents,
                 job.plan.product.depth});
  if (!direct.grid.data) job.finish(task, sums);
}

}  // namespace

void run_epilogue(const Job& job) {
  job.in_parallel([&](int part, char* scratch) {
    char* zeros = scratch + job.plan.buffers.span_sums_at;
    std::memset(zeros, 0, job.plan.buffers.sums);
    for (TaskQueue tasks(job, part); !tasks.empty();) {
      const Task task = tasks.pop();
      job.finish(task, job.dense_sums(zeros, task.extents));
    }
  });
}

void run_outer(const Job& job) {
  for_each_task(job, [&](const Task& task, char* scratch) {
    multiply_task(job, task, scratch, job.direct_output(task), job.kernels.outer_product);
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
    const Destination direct = dense_output ? job.direct_output(task) : Destination{};
    multiply_task(job, task, scratch, direct, [&](Product part) {
      const std::int64_t left_over = part.extents.batches % tables.matrices;
      const std::int64_t whole = part.extents.batches -= left_over;
      kernel(part, tables);
      if (left_over == 0) return;
      MergeTables last = tables;
      last.matrices = part.extents.batches = left_over;
      for (Grid* grid : {&part.a, &part.b, &part.out.grid}) grid->data += whole * grid->batch;
      kernel(part, last);
    });
  });
}

void run_batch_lanes(const Job& job) {
  for_each_task(job, [&](const Task& task, char* scratch) {
    multiply_task(job, task, scratch, {}, [&](const Product& product) {
      sum_with_matrices_in_lanes(job, product, scratch + job.plan.buffers.block_sums_at);
    });
  });
}

void run_blocks(const Job& job) {
  job.in_parallel([&](int part, char* scratch) {
    TaskQueue tasks(job, part);
    if (tasks.empty()) return;
    BlockProduct product(job, scratch);
    Task task = tasks.pop();
    while (!tasks.empty()) {
      const Task next = tasks.pop();
      product.run(task, &next);
      task = next;
    }
    product.run(task, nullptr);
  });
}

}  // namespace batchmm::cpu
