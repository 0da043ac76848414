// What the vector extensions cannot say, for AVX-512 (F, BW, VL, DQ) with or without BF16.
#pragma once

#include <immintrin.h>

#include "cpu/isa/vectors.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

using Mask = __mmask16;

template <class Lane>
Mask first_lanes(std::int64_t count) {
  return static_cast<Mask>((1U << count) - 1);
}

inline F32 load_part(const float* from, Mask mask) { return _mm512_maskz_loadu_ps(mask, from); }
inline F64 load_part(const double* from, Mask mask) { return _mm512_maskz_loadu_pd(mask, from); }
inline U16 load_part(const std::uint16_t* from, Mask mask) {
  return as<U16>(_mm256_maskz_loadu_epi16(mask, from));
}

inline void store_part(float* to, F32 value, Mask mask) { _mm512_mask_storeu_ps(to, mask, value); }
inline void store_part(double* to, F64 value, Mask mask) { _mm512_mask_storeu_pd(to, mask, value); }
inline void store_part(std::uint16_t* to, U16 value, Mask mask) {
  _mm256_mask_storeu_epi16(to, mask, as<__m256i>(value));
}

inline F32 fma(F32 a, F32 b, F32 sum) { return _mm512_fmadd_ps(a, b, sum); }
inline F64 fma(F64 a, F64 b, F64 sum) { return _mm512_fmadd_pd(a, b, sum); }

// The zero-masked forms below compile to the plain instructions. GCC 12 warns about its own
// headers for the unmasked ones.
inline constexpr Mask kAllLanes = 0xffff;

inline F32 widen_bf16(U16 value) {
  return as<F32>(as<U32>(_mm512_maskz_cvtepu16_epi32(kAllLanes, as<__m256i>(value))) << 16);
}
inline F32 widen_f16(U16 value) { return _mm512_maskz_cvtph_ps(kAllLanes, as<__m256i>(value)); }
inline U16 narrow_f16(F32 value) {
  return as<U16>(_mm512_maskz_cvtps_ph(kAllLanes, value, _MM_FROUND_TO_NEAREST_INT));
}

inline F32 permute(F32 window, U32 index) {
  return _mm512_maskz_permutexvar_ps(kAllLanes, as<__m512i>(index), window);
}
inline F32 permute(F32 low, F32 high, U32 index) {
  return _mm512_permutex2var_ps(low, as<__m512i>(index), high);
}

template <class Vector>
Vector keep_first(int count, Vector x, Vector y) {
  const Mask first = first_lanes<float>(count * sizeof x[0] / 4);
  return as<Vector>(_mm512_mask_blend_ps(first, as<F32>(y), as<F32>(x)));
}

#ifdef __AVX512BF16__

#ifdef __clang__
// Clang 16 crashes on the bf16 vector types of these intrinsics.
inline U16 narrow_bf16(F32 value) {
  U16 narrowed;
  asm("vcvtneps2bf16 %1, %0" : "=v"(narrowed) : "v"(value));
  return narrowed;
}
inline F32 narrow_bf16(F32 low, F32 high) {
  asm("vcvtne2ps2bf16 %0, %1, %0" : "+v"(low) : "v"(high));
  return low;
}
inline F32 dot_pairs(F32 a, F32 b, F32 sum) {
  asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}
#else
inline U16 narrow_bf16(F32 value) { return as<U16>(_mm512_cvtneps_pbh(value)); }
inline F32 narrow_bf16(F32 low, F32 high) { return as<F32>(_mm512_cvtne2ps_pbh(high, low)); }
inline F32 dot_pairs(F32 a, F32 b, F32 sum) {
  return _mm512_dpbf16_ps(sum, as<__m512bh>(a), as<__m512bh>(b));
}
#endif

inline __mmask32 first_halves(std::int64_t count) {
  return static_cast<__mmask32>((1ULL << count) - 1);
}
inline F32 load_pairs(const std::uint16_t* from, std::int64_t count) {
  return as<F32>(_mm512_maskz_loadu_epi16(first_halves(count), from));
}
inline void store_pairs(std::uint16_t* to, F32 value, std::int64_t count) {
  _mm512_mask_storeu_epi16(to, first_halves(count), as<__m512i>(value));
}

inline F32 permute_halves(F32 window, U32 index) {
  return as<F32>(_mm512_maskz_permutexvar_epi16(~0U, as<__m512i>(index), as<__m512i>(window)));
}
inline F32 permute_halves(F32 low, F32 high, U32 index) {
  return as<F32>(
      _mm512_permutex2var_epi16(as<__m512i>(low), as<__m512i>(index), as<__m512i>(high)));
}

inline F32 make_pairs(F32 even, F32 odd, unsigned first) {
  const U32 lanes = U32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + first;
  return permute_halves(even, odd, lanes | (lanes + 32) << 16);
}
inline F32 as_low_half(U16 value) { return as<F32>(_mm512_castsi256_si512(as<__m256i>(value))); }

#else

inline U16 narrow_bf16(F32 value) {
  return as<U16>(_mm512_maskz_cvtepi32_epi16(kAllLanes, as<__m512i>(round_to_bf16(value))));
}

#endif

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
