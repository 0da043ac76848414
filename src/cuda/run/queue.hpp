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
    Device& device = Device::numbered(gpu.device);
    beside_any_capture([&] {
      Queue queue(gpu, device, stream);
      then_undo([&] { body(queue); }, [&] { return queue.close(); }, "finish the call");
    });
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
  Queue(const Gpu& gpu, Device& device, void* stream);
  cudaError_t close();

  /// While any stream is being captured, CUDA refuses to start a pool or cuBLAS, or to lend memory
  /// to another stream, and spoils that capture. No graph depends on these, and this says so.
  template <class Body>
  static void beside_any_capture(const Body& body) {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    const auto exchange = [&] { return cudaThreadExchangeStreamCaptureMode(&mode); };
    check(exchange(), "set the capture mode");
    then_undo(body, exchange, "restore the capture mode");
  }

  const Gpu& gpu_;
  Device& device_;
  cudaStream_t stream_;
  int callers_device_ = 0;
  SmallVector<void*, 2 * kOperandCount> borrowed_;
};

}  // namespace batchmm::cuda
