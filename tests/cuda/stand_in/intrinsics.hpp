// The host's version of src/cuda/kernels/nvidia.cuh, which says what each of these does.
#pragma once

#include <bit>
#include <cstring>

#include "batchmm/dtype.hpp"
#include "block.hpp"
#include "cuda/kernels/pack.hpp"
#include "memory.hpp"

#define BATCHMM_DEVICE inline
#define BATCHMM_KERNEL(threads, blocks)
#define BATCHMM_IN_PLACE
#define BATCHMM_UNROLL(...)

namespace batchmm::cuda {

inline int thread_index() { return stand_in::this_thread().index; }
inline int block_index() { return stand_in::this_thread().block; }
inline int block_count() { return stand_in::this_thread().blocks; }
inline void barrier() { stand_in::meet_block(); }

inline std::uint32_t high_product(std::uint32_t x, std::uint32_t y) {
  return std::uint64_t{x} * y >> 32;
}

template <class T>
T load_global(const char* from) {
  stand_in::check_global(from, sizeof(T), alignof(T));
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_global(char* to, const T& value) {
  stand_in::check_global(to, sizeof(T), alignof(T));
  std::memcpy(to, &value, sizeof value);
}

inline void prefetch(const char* address) { stand_in::check_global(address, 1, 1); }

template <class T>
T load_shared(int at) {
  T value;
  stand_in::this_thread().shared->read(thread_index(), at, &value, sizeof(T), alignof(T));
  return value;
}

template <class T>
void store_shared(int at, const T& value) {
  stand_in::this_thread().shared->write(thread_index(), at, &value, sizeof(T), alignof(T));
}

void start_copy(int to, const char* from, int valid, int bytes);
void finish_copies(std::size_t all_but);

template <int kBytes>
void copy_async(int to, const char* from, int valid) {
  start_copy(to, from, valid, kBytes);
}

inline void commit_copies() { stand_in::this_thread().copy_groups.emplace_back(); }

template <int kLatest>
void wait_for_copies() {
  finish_copies(kLatest);
}

template <bool kTransposed>
Words load_fragments(int row_at);

template <class T>
void multiply_fragments(Pack<float, 4>& sums, const Words& a, std::uint32_t b_low,
                        std::uint32_t b_high);

template <class T>
float widen_low(std::uint32_t word) {
  return static_cast<float>(std::bit_cast<T>(static_cast<std::uint16_t>(word)));
}

template <class T>
std::uint32_t narrow_pair(float low, float high) {
  return T(low).bits | std::uint32_t{T(high).bits} << 16;
}

}  // namespace batchmm::cuda
