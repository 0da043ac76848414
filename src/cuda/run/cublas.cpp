#include "cuda/run/cublas.hpp"

#include <dlfcn.h>

#include "problem/fail.hpp"

// The header's names may be macros for versioned symbols.
#define BATCHMM_QUOTED(symbol) #symbol
#define BATCHMM_FIND(function) \
  reinterpret_cast<decltype(&(function))>(loaded(dlsym(library, BATCHMM_QUOTED(function))))

namespace batchmm::cuda {
namespace {

void* loaded(void* found) {
  if (found == nullptr)
    throw Error(ErrorCode::unsupported, concat("this product needs cuBLAS: ", dlerror()));
  return found;
}

Cublas load() {
  void* library = loaded(dlopen(BATCHMM_CUBLAS_FILE, RTLD_NOW));
  return {BATCHMM_FIND(cublasGetStatusString), BATCHMM_FIND(cublasCreate),
          BATCHMM_FIND(cublasSetStream),       BATCHMM_FIND(cublasSetWorkspace),
          BATCHMM_FIND(cublasSetMathMode),     BATCHMM_FIND(cublasGemmStridedBatchedEx_64)};
}

}  // namespace

const Cublas& cublas() {
  static const Cublas functions = load();
  return functions;
}

void check(cublasStatus_t status, std::string_view doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(
      status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorCode::out_of_memory : ErrorCode::kernel_fault,
      concat("cuBLAS could not ", doing, ": ", cublas().status_text(status)));
}

}  // namespace batchmm::cuda
