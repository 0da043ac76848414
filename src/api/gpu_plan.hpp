// The cuda target, with the options that say where and how its plan runs.
#pragma once

#include "cuda/plan.hpp"

namespace batchmm {

struct GpuPlan : cuda::Plan {
  GpuPlan(const Problem& problem, const cuda::Gpu& gpu, const Options& given);

  CudaOptions options;
};

/// Returns what Plan::time_on_gpu() does.
double run_on_gpu(const Problem& problem, const GpuPlan& plan, const Addresses& data, void* stream,
                  int timed_runs = 0);

inline void execute(const Problem& problem, const GpuPlan& plan, const Addresses& data) {
  run_on_gpu(problem, plan, data, plan.options.stream);
}

}  // namespace batchmm
