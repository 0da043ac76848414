#include "cuda/run/execute.hpp"

namespace batchmm::cuda {
namespace {

[[noreturn]] void refuse() {
  throw Error(ErrorCode::unsupported,
              "this build can plan for target cuda, but not run on it; build with "
              "-DBATCHMM_CUDA=ON");
}

}  // namespace

Gpu gpu_to_plan_for(int /*device*/) { return kH100; }

void execute(const Problem& /*problem*/, const Plan& /*plan*/, const Addresses& /*data*/,
             void* /*stream*/) {
  refuse();
}

double execute_from_host(const Problem& /*problem*/, const Plan& /*plan*/,
                         const Addresses& /*data*/, void* /*stream*/, int /*timed_runs*/) {
  refuse();
}

}  // namespace batchmm::cuda
