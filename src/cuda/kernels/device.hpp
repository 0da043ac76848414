// Small tools that every kernel uses.
#pragma once

#include <cmath>
#include <type_traits>

#include BATCHMM_GPU_HEADER
#include "cuda/kernels/params.hpp"
#include "plan/indexing.hpp"

namespace batchmm::cuda {

template <class T>
using Sum = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class T>
inline constexpr int kBytes = sizeof(T);

/// The sums in one vector.
template <class T>
inline constexpr int kVectorSums = kVectorBytes / kBytes<Sum<T>>;

BATCHMM_DEVICE int least(int x, int y) { return x < y ? x : y; }
BATCHMM_DEVICE int clamped(int value, int most) { return value < 0 ? 0 : least(value, most); }

/// Calls `function` with the two flags as template arguments, so that no loop in it tests them.
template <class Function>
BATCHMM_DEVICE void with_constants(bool first, bool second, const Function& function) {
  if (first) {
    second ? function.template operator()<true, true>()
           : function.template operator()<true, false>();
  } else {
    second ? function.template operator()<false, true>()
           : function.template operator()<false, false>();
  }
}

BATCHMM_DEVICE int quotient(int index, const Divider& by) {
  return static_cast<int>(high_product(2 * index, by.reciprocal));
}

/// Returns the remainder, and leaves the quotient in `index`.
BATCHMM_DEVICE int peel(int& index, const Divider& by) {
  const int whole = index;
  index = quotient(whole, by);
  return whole - index * by.divisor;
}

/// Knowing that an index has no sign saves a multiplication.
BATCHMM_DEVICE std::int64_t times(int index, std::int64_t stride) {
  return static_cast<std::uint32_t>(index) * stride;
}

/// Calls `walk(place, line, matrix, left)` with the start of each of this thread's walks. One goes
/// on while `left` is above 0, which falls by the crew's step each time.
template <class Walk>
BATCHMM_DEVICE void for_each_walk(const Crew& crew, int places, int lines, int matrices,
                                  const Walk& walk) {
  int matrix = thread_index() - crew.first_thread;
  const int first_place = peel(matrix, crew.places);
  const int line = peel(matrix, crew.lines);
  const bool by_lines = crew.line_step > 0;
  if (matrix >= (by_lines ? 1 : least(crew.matrix_step, matrices)) || line >= lines) return;
  const int left = by_lines ? lines - line : matrices - matrix;
  const int end = by_lines ? matrices : matrix + 1;
  for (int place = first_place; matrix < end && place < places;) {
    walk(place, line, matrix, left);
    place += crew.places.divisor;
    if (place >= places) {
      place = first_place;
      ++matrix;
    }
  }
}

BATCHMM_DEVICE int misalignment(const char* address, int bytes = kVectorBytes) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % bytes);
}

/// Elements as they lie in memory. 16-bit ones go in pairs, so that two share a register.
template <class T, int kCount>
using Stored = std::conditional_t<
    sizeof(T) != 2, Pack<T, kCount>,
    std::conditional_t<kCount == 1, Pack<std::uint16_t, 1>, Pack<std::uint32_t, (kCount + 1) / 2>>>;

template <class T, int kCount>
BATCHMM_DEVICE Pack<Sum<T>, kCount> widened(const Stored<T, kCount>& stored) {
  if constexpr (sizeof(T) == 2) {
    Pack<float, kCount> wide;
    BATCHMM_UNROLL()
    for (int i = 0; i < kCount; ++i) wide.at[i] = widen_low<T>(stored.at[i / 2] >> 16 * (i % 2));
    return wide;
  } else {
    return stored;
  }
}

template <class T, int kCount>
BATCHMM_DEVICE Stored<T, kCount> narrowed(const Pack<Sum<T>, kCount>& wide) {
  if constexpr (sizeof(T) == 2) {
    Stored<T, kCount> stored;
    BATCHMM_UNROLL()
    for (int i = 0; i < kCount; i += 2)
      stored.at[i / 2] = narrow_pair<T>(wide.at[i], wide.at[least(i + 1, kCount - 1)]);
    return stored;
  } else {
    return wide;
  }
}

template <class T>
BATCHMM_DEVICE Sum<T> global_element(const char* from) {
  return widened<T, 1>(load_global<Stored<T, 1>>(from)).at[0];
}

template <class T>
BATCHMM_DEVICE Sum<T> shared_element(int at) {
  return widened<T, 1>(load_shared<Stored<T, 1>>(at)).at[0];
}

}  // namespace batchmm::cuda
