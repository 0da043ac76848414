// One run of a plan, and the tasks that it is cut into.
#pragma once

#include <cstdint>

#include "cpu/kernels/kernel_set.hpp"
#include "cpu/plan.hpp"
#include "cpu/runtime/float_mode.hpp"
#include "cpu/runtime/memory.hpp"
#include "cpu/runtime/threads.hpp"

namespace batchmm::cpu {

struct Task {
  Addresses origin;  ///< Each operand's first element for this task.
  Extents extents;
};

class Job {
 public:
  Job(const Plan& plan, const Addresses& data);

  /// Calls `work(part, scratch)` for each of the parts, in batchmm's floating-point mode.
  template <class Work>
  void in_parallel(const Work& work) const {
    run_parts(parts, [&](int part) {
      const FloatMode mode(plan.product.dtype());
      work(part, scratch(part));
    });
  }
  [[nodiscard]] char* scratch(std::int64_t part) const {
    return scratch_.data() + part * scratch_step_;
  }

  /// The block that starts at `row` and `column` of one matrix.
  [[nodiscard]] Task task(std::int64_t batch, std::int64_t row, std::int64_t column,
                          const Extents& extents) const;

  [[nodiscard]] std::int64_t step(const Axis& axis, Operand operand) const {
    return axis.stride[operand] * element_bytes_[operand];
  }
  /// An operand as the mathematics has it: A is M by K, B is K by N, and the others M by N.
  [[nodiscard]] Grid grid(const Task& task, Operand operand) const;

  [[nodiscard]] Grid dense_sums(char* sums, const Extents& extents) const {
    const std::int64_t row = extents.columns * plan.format.word_bytes;
    return {sums, extents.rows * row, row, plan.format.word_bytes};
  }

  /// C itself if kernels can store sums there as they are; otherwise absent.
  [[nodiscard]] Destination direct_output(const Task& task) const;
  [[nodiscard]] Epilogue epilogue(const Task& task) const;
  /// Takes a task's sums through the epilogue to C.
  void finish(const Task& task, Grid sums) const;

  const Plan& plan;
  const KernelSet& kernels;
  const int parts;  ///< The work is shared out in so many, one for each thread.

 private:
  Addresses data_;
  PerOperand<std::int64_t> element_bytes_;
  std::int64_t scratch_step_;
  TeamScratch scratch_;
};

/// One thread's tasks, in order.
class TaskQueue {
 public:
  TaskQueue(const Job& job, int part);

  [[nodiscard]] bool empty() const { return units_.begin >= units_.end; }
  Task pop();

 private:
  const Job& job_;
  std::int64_t m_blocks_, n_blocks_;
  Range units_;  ///< A unit is one block of one matrix.
};

}  // namespace batchmm::cpu
