// One run of a plan, and the tasks that it is cut into.
#pragma once

#include <atomic>
#include <cstdint>

#include "cpu/kernels/kernel_set.hpp"
#include "cpu/plan.hpp"
#include "cpu/runtime/float_mode.hpp"
#include "cpu/runtime/memory.hpp"
#include "cpu/runtime/threads.hpp"
#include "cpu/strategies/finishing.hpp"

namespace batchmm::cpu {

struct Task {
  Addresses origin;  ///< Each operand's first element for this task.
  Extents extents;
};

class Job {
 public:
  /// `isa` has the vectors and registers of the plan's.
  Job(const Plan& plan, Isa isa, const Addresses& data);

  /// Calls `work()` in batchmm's floating-point mode.
  template <class Work>
  void in_float_mode(const Work& work) const {
    const FloatMode mode(plan.product.dtype());
    work();
    if (mode.may_have_flushed_too_much()) in_doubt_.store(true, std::memory_order_relaxed);
  }
  /// Likewise `work(part, scratch)`, for each of the parts.
  template <class Work>
  void in_parallel(const Work& work) const {
    run_parts(parts, [&](int part) { in_float_mode([&] { work(part, scratch(part)); }); });
  }
  [[nodiscard]] bool may_have_flushed_too_much() const { return in_doubt_; }

  [[nodiscard]] char* scratch(std::int64_t part) const {
    return scratch_.data() + part * scratch_step_;
  }

  /// The block that starts at `row` and `column` of one matrix.
  [[nodiscard]] Task task(std::int64_t batch, std::int64_t row, std::int64_t column,
                          const Extents& extents) const;

  [[nodiscard]] std::int64_t step(const Axis& axis, Operand operand) const {
    return axis.stride[operand] * element_bytes_[operand];
  }
  void move(Addresses& addresses, const Axis& axis, std::int64_t positions) const {
    for (int operand = 0; operand < kOperandCount; ++operand)
      addresses[operand] += positions * step(axis, static_cast<Operand>(operand));
  }
  /// An operand as the mathematics has it: A is M by K, B is K by N, and the others M by N.
  [[nodiscard]] Grid grid(const Task& task, Operand operand) const {
    const Canonical& product = plan.product;
    return {task.origin[operand], step(product.inner_batch(), operand),
            step(operand == kB ? product.inner_k() : product.m, operand),
            step(operand == kA ? product.inner_k() : product.n, operand)};
  }

  [[nodiscard]] Grid dense_sums(char* sums, const Extents& extents) const {
    const std::int64_t row = extents.columns * plan.format.word_bytes;
    return {sums, extents.rows * row, row, plan.format.word_bytes};
  }

  [[nodiscard]] Destination output(const Task& task) const {
    return {grid(task, kC), is_narrow(kC)};
  }
  [[nodiscard]] Epilogue epilogue(const Task& task) const;
  /// Takes a task's sums through the epilogue to C.
  void finish(const Task& task, const Grid& sums) const {
    finish_block(kernels, epilogue(task), sums, task.extents);
  }

  const Plan& plan;
  const KernelSet& kernels;
  const int parts;                     ///< The work is shared out in so many, one for each thread.
  const bool has_contiguous_rows;      ///< In C, the addend and the bias.
  const bool stores_sums_as_they_are;  ///< That, and there is no epilogue.

 private:
  [[nodiscard]] bool is_narrow(Operand operand) const { return element_bytes_[operand] == 2; }

  Addresses data_;
  PerOperand<std::int64_t> element_bytes_;
  std::int64_t scratch_step_;
  TeamScratch scratch_;
  mutable std::atomic<bool> in_doubt_ = false;
};

/// One thread's tasks, in order.
class TaskQueue {
 public:
  TaskQueue(const Job& job, int part);

  /// Calls `work(task, next)` for each; the last has a null `next`.
  template <class Work>
  void for_each(const Work& work) {
    Task tasks[2];
    Task* task = tasks;
    Task* next = tasks + 1;
    if (empty()) return;
    for (pop(*task, nullptr); !empty(); std::swap(task, next)) {
      pop(*next, task);
      work(*task, next);
    }
    work(*task, nullptr);
  }

 private:
  /// This thread's part of some matrices that are cut alike. A unit is one block of one matrix.
  struct Share {
    std::int64_t first_matrix;
    std::int64_t m_block, n_block;
    std::int64_t m_blocks, n_blocks;
    Range units;

    [[nodiscard]] bool empty() const { return units.begin >= units.end; }
  };

  [[nodiscard]] Share share(int part, const Range& matrices, std::int64_t m_block,
                            std::int64_t n_block) const;
  [[nodiscard]] bool empty() const { return head_.empty() && tail_.empty(); }
  void pop(Task& task, const Task* last);

  const Job& job_;
  Share head_, tail_{};
  std::int64_t left_in_run_ =
      0;  ///< Whole matrices that follow the last task along the batch axis.
};

}  // namespace batchmm::cpu
