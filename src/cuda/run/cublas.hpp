// cuBLAS is loaded by the first product that needs it. Linked, it would add its half gigabyte and
// 90 ms to every process, and could take the place of the version that PyTorch brings.
#pragma once

#include <cublas_v2.h>

#include <string_view>

namespace batchmm::cuda {

struct Cublas {
  decltype(&cublasGetStatusString) status_text;
  decltype(&cublasCreate) create;
  decltype(&cublasSetStream) set_stream;
  decltype(&cublasSetWorkspace) set_workspace;
  decltype(&cublasSetMathMode) set_math_mode;
  decltype(&cublasGemmStridedBatchedEx_64) multiply;
};

/// Throws Error if it cannot be loaded.
const Cublas& cublas();

/// Throws Error unless it is success. `doing` completes "could not ...".
void check(cublasStatus_t status, std::string_view doing);

}  // namespace batchmm::cuda
