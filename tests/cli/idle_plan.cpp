// Takes the place of the library's Plan::run, to give a command whose check must fail.
#include <cstdlib>

#include "batchmm/batchmm.hpp"

void batchmm::Plan::run(const void* /*a*/, const void* /*b*/, void* /*c*/,
                        const EpilogueData& /*epilogue*/) const {
  if (std::getenv("IDLE_FAULT") != nullptr) throw Error(ErrorCode::kernel_fault, "planted fault");
}
