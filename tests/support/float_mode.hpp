#pragma once

#include <cstdint>

#ifndef __aarch64__
#include <pmmintrin.h>
#endif

namespace batchmm::test {

// A mode has the exception flags too. The odd one rounds up and flushes subnormals, in
// inputs too.
#ifdef __aarch64__
inline constexpr std::uint64_t kOddMode = 1U << 22 | 1U << 24;
inline std::uint64_t float_mode() {
  return std::uint64_t{__builtin_aarch64_get_fpsr()} << 32 | __builtin_aarch64_get_fpcr();
}
inline void set_float_mode(std::uint64_t mode) {
  __builtin_aarch64_set_fpcr(mode);
  __builtin_aarch64_set_fpsr(mode >> 32);
}
#else
inline constexpr std::uint64_t kOddMode =
    _MM_MASK_MASK | _MM_ROUND_UP | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
inline std::uint64_t float_mode() { return _mm_getcsr(); }
inline void set_float_mode(std::uint64_t mode) { _mm_setcsr(mode); }
#endif

}  // namespace batchmm::test
