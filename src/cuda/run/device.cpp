#include "cuda/run/device.hpp"

#include <map>
#include <memory>

#include "cuda/run/status.hpp"

namespace batchmm::cuda {
namespace {

// cp.async and bf16 tensor cores came with this one.
constexpr int kLeastCapability = 80;
// What the pool keeps between calls: cuBLAS's workspace, stream_k's, and a little more.
constexpr std::uint64_t kKeptBytes = 128 << 20;

template <class... Parts>
[[noreturn]] void unavailable(const Parts&... parts) {
  throw Error(ErrorCode::unsupported, concat("target cuda is not available: ", parts...));
}

}  // namespace

Device& Device::numbered(int device) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    unavailable("no NVIDIA GPU, or no driver for CUDA ", CUDART_VERSION / 1000, ", was found (",
                cudaGetErrorString(status), ")");
  }
  if (device == -1) check(cudaGetDevice(&device), "find the current GPU");
  if (device < 0 || device >= count) unavailable("there is no GPU ", device, " among ", count);

  // Never destroyed, since CUDA may be gone before the process's destructors run.
  static auto& devices = *new std::map<int, std::unique_ptr<Device>>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<Device>& found = devices[device];
  if (!found) found.reset(new Device(device));
  return *found;
}

Device::Device(int device) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "describe the GPU");
    return value;
  };
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "describe the GPU");
  name_ = properties.name;
  gpu_ = {.name = name_,
          .device = device,
          .capability = 10 * properties.major + properties.minor,
          .multiprocessors = properties.multiProcessorCount,
          .shared_bytes = static_cast<std::int64_t>(properties.sharedMemPerBlockOptin),
          .l2_bytes = properties.l2CacheSize,
          // Memory transfers twice in each of its cycles.
          .bytes_per_cycle = 2.0 * attribute(cudaDevAttrMemoryClockRate) *
                             properties.memoryBusWidth / 8 / attribute(cudaDevAttrClockRate),
          .f64_slowdown = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio)};
  if (gpu_.capability < kLeastCapability) {
    unavailable("the ", name_, " has compute capability ", properties.major, '.', properties.minor,
                ", and 8.0 is needed");
  }
}

// CUDA's default pool gives its memory back at every synchronisation, and is not ours to change.
cudaMemPool_t Device::pool() {
  const std::scoped_lock lock(pool_mutex_);
  if (pool_ != nullptr) return pool_;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = gpu_.device;
  check(cudaMemPoolCreate(&pool_, &properties), "make a memory pool");
  std::uint64_t kept = kKeptBytes;
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept),
        "set up a memory pool");
  return pool_;
}

Device::Blas Device::blas() {
  std::unique_lock lock(blas_mutex_);
  if (blas_ == nullptr) check(cublas().create(&blas_), "start");
  return {std::move(lock), blas_};
}

}  // namespace batchmm::cuda
