// One GPU, and what the process keeps for it until it ends.
#pragma once

#include <cuda_runtime_api.h>

#include <mutex>
#include <string>

#include "cuda/gpu.hpp"
#include "cuda/run/cublas.hpp"

namespace batchmm::cuda {

class Device {
 public:
  /// -1 is the thread's current one. Throws Error if there is no such GPU, or it is too old.
  static Device& numbered(int device);

  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  [[nodiscard]] const Gpu& gpu() const { return gpu_; }

  // These make their object at the first call, so they are for use within Queue::with().
  cudaMemPool_t pool();
  /// The handle holds a stream and a workspace, so one thread at a time may use it.
  struct Blas {
    std::unique_lock<std::mutex> lock;
    cublasHandle_t handle;
  };
  Blas blas();

 private:
  explicit Device(int device);

  std::string name_;
  Gpu gpu_;
  std::mutex pool_mutex_, blas_mutex_;
  cudaMemPool_t pool_ = nullptr;
  cublasHandle_t blas_ = nullptr;
};

}  // namespace batchmm::cuda
