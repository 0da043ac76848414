// One call's work on the caller's stream. Nothing here waits for the GPU.
#pragma once

#include "cuda/passes.hpp"
#include "cuda/run/device.hpp"
#include "cuda/run/status.hpp"

namespace batchmm::cuda {

class Queue {
 public:
  /// Calls `body` with a queue, while the plan's GPU is current. What it borrowed is then given
  /// back, in the stream's order.
  template <class Body>
  static void with(const Gpu& gpu, void* stream, const Body& body) {
    Queue queue(gpu, stream);
    then_undo([&] { body(queue); }, [&] { return queue.close(); }, "finish the call");
  }

  /// Aligned to 256 bytes, as cuBLAS wants.
  char* borrow(std::int64_t bytes, std::string_view purpose);
  /// A copy of a tensor's footprint, with the same alignment. Returns the copy of `data`.
  char* copy_of(const char* data, const Footprint& footprint, std::string_view operand);
  void launch(const Canonical& product, const Tiling& tiling, const Addresses& data);
  void launch(const Pass& pass, const Addresses& data) { launch(pass.product, pass.tiling, data); }
  /// Throws Error for memory that the GPU cannot reach, which would end the whole CUDA context.
  void require_reachable(const Problem& problem, const Addresses& data) const;

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }

 private:
  Queue(const Gpu& gpu, void* stream);
  cudaError_t close();

  const Gpu& gpu_;
  Device& device_;
  cudaStream_t stream_;
  int callers_device_ = 0;
  SmallVector<void*, 2 * kOperandCount> borrowed_;
};

}  // namespace batchmm::cuda
