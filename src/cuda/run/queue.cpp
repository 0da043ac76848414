#include "cuda/run/queue.hpp"

#include "cuda/kernels/entries.hpp"
#include "cuda/params_of.hpp"

namespace batchmm::cuda {
namespace {

// A kernel must ask for more shared memory than this.
constexpr std::int64_t kDefaultSharedBytes = 48 << 10;
constexpr std::int64_t kAlignment = 256;

}  // namespace

Queue::Queue(const Gpu& gpu, Device& device, void* stream)
    : gpu_(gpu), device_(device), stream_(static_cast<cudaStream_t>(stream)) {
  if (gpu.device < 0) fail("this plan was made while its GPU could not be used; make it again");
  check(cudaGetDevice(&callers_device_), "find the current GPU");
  if (callers_device_ != gpu.device) check(cudaSetDevice(gpu.device), "change to the plan's GPU");
}

cudaError_t Queue::close() {
  cudaError_t failure = cudaSuccess;
  const auto note = [&](cudaError_t status) {
    failure = failure == cudaSuccess ? status : failure;
  };
  for (void* memory : borrowed_) note(cudaFreeAsync(memory, stream_));
  if (callers_device_ != gpu_.device) note(cudaSetDevice(callers_device_));
  return failure;
}

char* Queue::borrow(std::int64_t bytes, std::string_view purpose) {
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, device_.pool(), stream_);
  if (status != cudaSuccess) check(status, concat("find ", bytes, " bytes for ", purpose));
  borrowed_.push_back(memory);
  return static_cast<char*>(memory);
}

char* Queue::copy_of(const char* data, const Footprint& footprint, std::string_view operand) {
  const std::int64_t bytes = footprint.end - footprint.begin;
  const std::int64_t shift = reinterpret_cast<std::uintptr_t>(data + footprint.begin) % kAlignment;
  char* copy = borrow(shift + bytes, concat("a copy of ", operand)) + shift;
  check(cudaMemcpyAsync(copy, data + footprint.begin, bytes, cudaMemcpyDefault, stream_),
        "copy an operand");
  return copy - footprint.begin;
}

void Queue::launch(const Canonical& product, const Tiling& tiling, const Addresses& data) {
  const Geometry geometry(product, tiling);
  const void* entry =
      visit(input_dtype(product), [&]<class T>(T) { return entry_point<T>(tiling.kernel); });
  // Always the most, so that no thread lowers it under another's launch.
  if (geometry.shared_bytes > kDefaultSharedBytes) {
    check(cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(device_.gpu().shared_bytes)),
          "give a kernel its shared memory");
  }
  Params params = params_of(product, tiling, geometry, data);
  void* argument = &params;
  check(cudaLaunchKernel(entry, dim3(geometry.blocks(gpu_)), dim3(kThreads), &argument,
                         geometry.shared_bytes, stream_),
        "launch a kernel");
}

void Queue::require_reachable(const Problem& problem, const Addresses& data) const {
  for (int operand = 0; operand < kOperandCount; ++operand) {
    if (problem.footprint[operand].empty()) continue;
    cudaPointerAttributes memory{};
    check(cudaPointerGetAttributes(&memory, data[operand]), "find an operand's memory");
    if (memory.type == cudaMemoryTypeDevice && memory.device != gpu_.device) {
      fail(kOperandNames[operand], " is on GPU ", memory.device, ", but the product is for GPU ",
           gpu_.device);
    }
    if (memory.type != cudaMemoryTypeUnregistered) continue;
    // What a graph allocates has an address, but no memory until the graph runs.
    cudaStreamCaptureStatus capture{};
    check(cudaStreamIsCapturing(stream_, &capture), "examine the stream");
    if (capture == cudaStreamCaptureStatusNone) {
      fail(kOperandNames[operand],
           " is not in memory that the GPU can reach; for the host's, set cuda.host_memory");
    }
  }
}

}  // namespace batchmm::cuda
