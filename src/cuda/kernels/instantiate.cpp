// The only file that nvcc compiles, once for each BATCHMM_ELEMENT.
#include "cuda/kernels/elementwise.hpp"
#include "cuda/kernels/entries.hpp"
#include "cuda/kernels/merged.hpp"
#include "cuda/kernels/thread_unit.hpp"
#include "cuda/kernels/tiles.hpp"
#include "cuda/kernels/warp_unit.hpp"

namespace batchmm::cuda {

template <class T>
const void* entry_point(Kernel kernel) {
  void (*entry)(Params) = nullptr;
  if (kernel == Kernel::elementwise) entry = elementwise<T>;
  if (kernel == Kernel::reduce) entry = reduce<T>;
  if (kernel == Kernel::merged) entry = merged<T>;
  if (kernel == Kernel::thread_4x4) entry = tiles<T, ThreadUnit<T, 4>>;
  if constexpr (sizeof(T) == 4) {
    if (kernel == Kernel::thread_8x4) entry = tiles<T, ThreadUnit<T, 8>>;
  }
  if constexpr (sizeof(T) == 2) {
    if (kernel == Kernel::warp_16x16) entry = tiles<T, WarpUnit<T, 16>>;
    if (kernel == Kernel::warp_32x32) entry = tiles<T, WarpUnit<T, 32>>;
  }
  return reinterpret_cast<const void*>(entry);
}

template const void* entry_point<BATCHMM_ELEMENT>(Kernel);

}  // namespace batchmm::cuda
