#include "api/gpu_plan.hpp"

#include "batchmm/batchmm.hpp"
#include "cpu/run/execute.hpp"
#include "cpu/runtime/float_mode.hpp"
#include "cpu/runtime/memory.hpp"
#include "cuda/run/execute.hpp"
#include "report/cuda_plan.hpp"

namespace batchmm {

GpuPlan::GpuPlan(const Problem& problem, const cuda::Gpu& gpu, const Options& given)
    : cuda::Plan(given.cuda.host_memory ? problem.with_dense_output() : problem, gpu,
                 given.cuda.tf32, given.strategy),
      options(given.cuda) {}

double run_on_gpu(const Problem& problem, const GpuPlan& plan, const Addresses& data, void* stream,
                  int timed_runs) {
  const cpu::FloatMode mode(DType::f32);
  if (!plan.options.host_memory) {
    cuda::execute(problem, plan, data, stream);
    return 0;
  }
  if (problem.footprint[kC].empty() || problem.has_dense_output())
    return cuda::execute_from_host(problem, plan, data, stream, timed_runs);
  problem.check(data);
  const Problem dense = problem.with_dense_output();
  const cpu::Memory copy = cpu::allocate(dense.footprint[kC].end, "a dense copy of C");
  Addresses to_copy = data;
  to_copy[kC] = copy.get();
  const double seconds = cuda::execute_from_host(dense, plan, to_copy, stream, timed_runs);
  cpu::copy_from_dense(problem, data[kC], copy.get());
  return seconds;
}

Record describe_gpu(int device) { return report::record(cuda::gpu_to_plan_for(device)); }

}  // namespace batchmm
