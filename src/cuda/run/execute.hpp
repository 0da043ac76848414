// Running plans. execute.cpp defines these in a build with BATCHMM_CUDA, and no_cuda.cpp in any
// other. Both throw Error where there is no GPU to run on.
#pragma once

#include "cuda/plan.hpp"

namespace batchmm::cuda {

/// CUDA's device of this number, or the thread's current one for -1. If there is none that can be
/// used, it is kH100.
Gpu gpu_to_plan_for(int device);

/// Queues the product on `stream`, and does not wait for it. `data` is in the GPU's memory.
void execute(const Problem& problem, const Plan& plan, const Addresses& data, void* stream);

/// Copies the inputs from the host, multiplies once and then `timed_runs` times, copies all of C's
/// footprint back, and waits. Returns the GPU's mean time for a timed run, in seconds.
double execute_from_host(const Problem& problem, const Plan& plan, const Addresses& data,
                         void* stream, int timed_runs);

}  // namespace batchmm::cuda
