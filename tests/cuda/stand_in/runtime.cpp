#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <thread>
#include <utility>

#include "block.hpp"
#include "cuda/kernels/params.hpp"
#include "memory.hpp"
#include "state.hpp"

struct StandInGraph {
  std::vector<std::function<void()>> work;
};
struct StandInEvent {
  cudaStream_t stream = nullptr;
  std::chrono::steady_clock::time_point time;
};
struct StandInPool {
  int device;
};

namespace batchmm::stand_in {
namespace {

// The first has few multiprocessors, so that small products give each block many items.
constexpr std::array<cudaDeviceProp, 3> kDevices{
    {{"stand-in", 9, 0, 3, 1 << 20, 128, 227 << 10},
     {"small stand-in", 8, 6, 2, 1 << 20, 64, 99 << 10},
     {"old stand-in", 7, 5, 2, 1 << 20, 64, 64 << 10}}};

struct Stream {
  StandInGraph waiting;
  std::optional<StandInGraph> captured;
};

// A stream's handle is only a key, so any number will do for one.
std::map<cudaStream_t, Stream> streams;
std::map<void*, std::shared_ptr<char>> owned;
std::map<std::pair<int, const void*>, std::size_t> shared_limits;
thread_local int current_device = 0;
thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
std::string last_fault;
cudaStream_t last_stream = nullptr;

template <class Body>
cudaError_t call(const Body& body) {
  const auto turn = take_turn();
  if (!controls().has_driver) return cudaErrorInsufficientDriver;
  if (must_fail()) return cudaErrorInvalidValue;
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return cudaSuccess;
  } else {
    return body();
  }
}

cudaError_t wait_for(cudaStream_t stream) {
  if (streams[stream].captured) return cudaErrorStreamCaptureUnsupported;
  ++controls().waits;
  try {
    for (const auto& work : std::exchange(streams[stream].waiting.work, {})) work();
  } catch (const std::logic_error& error) {
    last_fault = error.what();
    return cudaErrorLaunchFailure;
  }
  return cudaSuccess;
}

bool is_beside_capture(cudaStream_t stream) {
  return !streams[stream].captured && is_forbidden_by_capture();
}

cudaError_t own(void** memory, std::size_t bytes, int device) {
  const std::shared_ptr<char> allocation = allocate(bytes, device);
  if (!allocation) return cudaErrorMemoryAllocation;
  owned[*memory = allocation.get()] = allocation;
  return cudaSuccess;
}

}  // namespace

std::unique_lock<std::recursive_mutex> take_turn() {
  static auto& mutex = *new std::recursive_mutex;
  std::this_thread::yield();
  return std::unique_lock(mutex);
}

Controls& controls() {
  static Controls only;
  return only;
}

bool must_fail() {
  int& calls = controls().calls_until_failure;
  if (calls == 0) return false;
  return --calls == 0;
}

bool is_forbidden_by_capture() {
  return capture_mode == cudaStreamCaptureModeGlobal &&
         std::ranges::any_of(streams,
                             [](auto& entry) { return entry.second.captured.has_value(); });
}

void enqueue(cudaStream_t stream, std::function<void()> work) {
  last_stream = stream;
  if (shares_all_memory()) return work();
  Stream& state = streams[stream];
  (state.captured ? *state.captured : state.waiting).work.push_back(std::move(work));
}

}  // namespace batchmm::stand_in

using namespace batchmm::stand_in;

extern "C" [[gnu::visibility("default")]] cudaStream_t stand_in_last_stream() {
  return last_stream;
}

const char* cudaGetErrorString(cudaError_t status) {
  constexpr std::array kTexts{"no error",
                              "invalid argument",
                              "out of memory",
                              "no driver",
                              "",
                              "not permitted during a capture"};
  return status == cudaErrorLaunchFailure ? last_fault.c_str() : kTexts.at(status);
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int* count) {
  return call([&] { *count = kDevices.size(); });
}

cudaError_t cudaGetDevice(int* device) {
  return call([&] { *device = current_device; });
}

cudaError_t cudaSetDevice(int device) {
  return call([&] { current_device = device; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return call([&] { *properties = kDevices.at(device); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  return call(
      [&] { *value = attribute == cudaDevAttrSingleToDoublePrecisionPerfRatio ? 2 : 2'000'000; });
}

cudaError_t cudaDeviceSynchronize() {
  const auto turn = take_turn();
  for (const auto& entry : streams) {
    if (const cudaError_t status = wait_for(entry.first)) return status;
  }
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return call([&] { return own(memory, bytes, current_device); });
}

cudaError_t cudaFree(void* memory) {
  const auto turn = take_turn();
  const cudaError_t status = cudaDeviceSynchronize();
  owned.erase(memory);
  return status;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  const auto turn = take_turn();
  if (is_forbidden_by_capture()) return cudaErrorStreamCaptureUnsupported;
  return call([&] { *pool = new StandInPool{properties->location.id}; });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/,
                                    void* /*value*/) {
  return call([] {});
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  const auto turn = take_turn();
  if (is_beside_capture(stream)) return cudaErrorStreamCaptureUnsupported;
  return call([&] { return own(memory, bytes, pool->device); });
}

// Even a call that fails frees, since its caller could do nothing more.
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  const auto turn = take_turn();
  enqueue(stream, [kept = owned.extract(memory).mapped()] {});
  return is_beside_capture(stream) ? cudaErrorStreamCaptureUnsupported : call([] {});
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return call([&] {
    // The host's memory is read at once, and written before the call returns.
    const auto* first = static_cast<const char*>(from);
    enqueue(stream, [=, staged = device_of(from) ? std::string() : std::string(first, bytes)] {
      std::memcpy(to, staged.empty() ? first : staged.data(), bytes);
    });
    return device_of(to) ? cudaSuccess : wait_for(stream);
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  const auto turn = take_turn();
  const std::optional<int> device = device_of(address);
  return call([&] {
    *attributes = {device ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered, device.value_or(-2)};
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute /*attribute*/, int value) {
  if (value > static_cast<int>(kDevices.at(current_device).sharedMemPerBlockOptin))
    return cudaErrorInvalidValue;
  return call([&] { shared_limits[{current_device, kernel}] = value; });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream) {
  const auto turn = take_turn();
  using batchmm::cuda::Params;
  const std::size_t limit =
      shared_limits.try_emplace({current_device, kernel}, 48 << 10).first->second;
  if (!kernel || blocks.x == 0 || threads.x != batchmm::cuda::kThreads || shared_bytes > limit)
    return cudaErrorInvalidValue;
  return call([&] {
    enqueue(stream, [=, params = *static_cast<const Params*>(*arguments)] {
      const auto function = reinterpret_cast<void (*)(Params)>(const_cast<void*>(kernel));
      run_grid(static_cast<int>(blocks.x), shared_bytes, [&] { function(params); });
    });
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return call([&] { *stream = reinterpret_cast<cudaStream_t>(new char); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto turn = take_turn();
  const cudaError_t status = wait_for(stream);
  streams.erase(stream);
  delete reinterpret_cast<char*>(stream);
  return status;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] { return wait_for(stream); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return call([&] { *event = new StandInEvent; });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const auto turn = take_turn();
  const cudaError_t status = wait_for(event->stream);
  delete event;
  return call([&] { return status; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] {
    enqueue(event->stream = stream, [=] { event->time = std::chrono::steady_clock::now(); });
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) { return cudaStreamSynchronize(event->stream); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&] {
    *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return call([&] { std::swap(*mode, capture_mode); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call([&] {
    *status =
        streams[stream].captured ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return call([&] { streams[stream].captured = StandInGraph(); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return call([&] { *graph = new StandInGraph(*std::exchange(streams[stream].captured, {})); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* runnable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return call([&] { *runnable = new StandInGraph(*graph); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t runnable, cudaStream_t stream) {
  return call([&] {
    for (const auto& work : runnable->work) enqueue(stream, work);
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t runnable) { return cudaGraphDestroy(runnable); }

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&] { delete graph; });
}
