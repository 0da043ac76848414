#pragma once

#include <cstdint>

namespace batchmm::cuda {

/// Values in one thread's registers, which memory gives or takes in as few accesses as it can.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Pack {
  T at[kCount];
};

using Words = Pack<std::uint32_t, 4>;

}  // namespace batchmm::cuda
