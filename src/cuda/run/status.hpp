#pragma once

#include <cuda_runtime_api.h>

#include "problem/fail.hpp"

namespace batchmm::cuda {

/// Throws Error unless it is success. `doing` completes "could not ...".
inline void check(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  // CUDA would report it again to the caller's next check.
  static_cast<void>(cudaGetLastError());
  throw Error(
      status == cudaErrorMemoryAllocation ? ErrorCode::out_of_memory : ErrorCode::kernel_fault,
      concat("CUDA could not ", doing, ": ", cudaGetErrorString(status)));
}

/// Runs `body` and then `undo`, which gives a status. If `body` throws, its error is the one that
/// the caller sees. A destructor could not report a failure of `undo`.
template <class Body, class Undo>
void then_undo(const Body& body, const Undo& undo, std::string_view undoing) {
  try {
    body();
  } catch (...) {
    if (undo() != cudaSuccess) static_cast<void>(cudaGetLastError());
    throw;
  }
  check(undo(), undoing);
}

}  // namespace batchmm::cuda
