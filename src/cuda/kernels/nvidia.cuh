// All that the kernels ask of an NVIDIA GPU. The tests put a stand-in for the host in its place.
#pragma once

#include <cstdint>
#include <type_traits>

#include "batchmm/dtype.hpp"
#include "cuda/kernels/pack.hpp"

#define BATCHMM_DEVICE __device__ __forceinline__
#define BATCHMM_HOST_DEVICE BATCHMM_DEVICE
#define BATCHMM_KERNEL(threads, blocks) __global__ __launch_bounds__(threads, blocks)
#define BATCHMM_IN_PLACE __grid_constant__
#define BATCHMM_PRAGMA(text) _Pragma(#text)
#define BATCHMM_UNROLL(...) BATCHMM_PRAGMA(unroll __VA_ARGS__)

namespace batchmm::cuda {

/// Opaque, or the compiler would hold in registers, for a whole kernel, all that follows from it.
BATCHMM_DEVICE int thread_index() {
  auto index = static_cast<int>(threadIdx.x);
  asm volatile("" : "+r"(index));
  __builtin_assume(index >= 0);
  return index;
}
BATCHMM_DEVICE int block_index() { return static_cast<int>(blockIdx.x); }
BATCHMM_DEVICE int block_count() { return static_cast<int>(gridDim.x); }
BATCHMM_DEVICE void barrier() { __syncthreads(); }

BATCHMM_DEVICE std::uint32_t high_product(std::uint32_t x, std::uint32_t y) {
  return __umulhi(x, y);
}

template <class T>
BATCHMM_DEVICE T load_global(const char* from) {
  __builtin_assume(__isGlobal(from));
  return *reinterpret_cast<const T*>(from);
}

template <class T>
BATCHMM_DEVICE void store_global(char* to, const T& value) {
  __builtin_assume(__isGlobal(to));
  *reinterpret_cast<T*>(to) = value;
}

BATCHMM_DEVICE void prefetch(const char* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

extern __shared__ __align__(128) char shared_memory[];

BATCHMM_DEVICE std::uint32_t shared_address(int at) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(shared_memory)) + at;
}

template <class T>
BATCHMM_DEVICE T load_shared(int at) {
  return *reinterpret_cast<const T*>(shared_memory + at);
}

template <class T>
BATCHMM_DEVICE void store_shared(int at, const T& value) {
  *reinterpret_cast<T*>(shared_memory + at) = value;
}

/// Starts to copy `valid` bytes, and fills the rest of the piece with zeros.
template <int kBytes>
BATCHMM_DEVICE void copy_async(int to, const char* from, int valid) {
  const std::uint32_t shared = shared_address(to);
  const std::size_t global = __cvta_generic_to_global(from);
  // Only whole vectors can pass L1 by.
  if constexpr (kBytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(global),
                 "r"(valid)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared), "l"(global),
                 "n"(kBytes), "r"(valid)
                 : "memory");
  }
}

/// Ends a group of this thread's copies.
BATCHMM_DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits for all but this thread's latest groups.
template <int kLatest>
BATCHMM_DEVICE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kLatest) : "memory");
}

/// The warp loads four 8x8 matrices of 16-bit elements. Each lane gives the address of one row.
template <bool kTransposed>
BATCHMM_DEVICE Words load_fragments(int row_at) {
  Words loaded;
#define BATCHMM_LDMATRIX(order)                                                                 \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" order ".shared.b16 {%0, %1, %2, %3}, [%4];"      \
               : "=r"(loaded.at[0]), "=r"(loaded.at[1]), "=r"(loaded.at[2]), "=r"(loaded.at[3]) \
               : "r"(shared_address(row_at))                                                    \
               : "memory")
  if constexpr (kTransposed) {
    BATCHMM_LDMATRIX(".trans");
  } else {
    BATCHMM_LDMATRIX("");
  }
#undef BATCHMM_LDMATRIX
  return loaded;
}

/// The warp adds a 16x16 A times a 16x8 B to its sums, on the tensor cores.
template <class T>
BATCHMM_DEVICE void multiply_fragments(Pack<float, 4>& sums, const Words& a, std::uint32_t b_low,
                                       std::uint32_t b_high) {
#define BATCHMM_MMA(type)                                                               \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                   \
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"   \
               : "+f"(sums.at[0]), "+f"(sums.at[1]), "+f"(sums.at[2]), "+f"(sums.at[3]) \
               : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b_low), "r"(b_high))
  if constexpr (std::is_same_v<T, bf16>) {
    BATCHMM_MMA("bf16");
  } else {
    BATCHMM_MMA("f16");
  }
#undef BATCHMM_MMA
}

/// The 16-bit number in the low half of `word`.
template <class T>
BATCHMM_DEVICE float widen_low(std::uint32_t word) {
  if constexpr (std::is_same_v<T, bf16>) return __uint_as_float(word << 16);
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(static_cast<std::uint16_t>(word)));
  return wide;
}

/// Two numbers rounded to nearest even, in the halves of a word.
template <class T>
BATCHMM_DEVICE std::uint32_t narrow_pair(float low, float high) {
  std::uint32_t word;
  if constexpr (std::is_same_v<T, bf16>) {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  }
  return word;
}

}  // namespace batchmm::cuda
