#pragma once

#include "arguments.hpp"
#include "cases/check.hpp"
#include "cases/tensor.hpp"
#include "job.hpp"
#include "timing.hpp"

namespace batchmm::cli {

struct RunResult {
  cases::Tensor c;
  Timing timing;  ///< On this machine's clock; for an Ascend target, it is not the chip's time.
  cases::Check check;
  std::optional<double> predicted_us;  ///< Of an Ascend target's kernels.
};

/// Loads the operands, multiplies them under the clock, and checks the product.
RunResult run_job(Job& job, const Plan& plan, const Arguments& arguments);

}  // namespace batchmm::cli
