// What the vector extensions cannot say, for AVX2 with FMA and F16C.
#pragma once

#include <immintrin.h>

#include "cpu/isa/vectors.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

struct Mask {
  __m256i lanes;
  int count;
};

template <class Lane>
Mask first_lanes(std::int64_t count) {
  const __m256i limit = _mm256_set1_epi32(static_cast<int>(count * (sizeof(Lane) / 4)));
  return {_mm256_cmpgt_epi32(limit, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)),
          static_cast<int>(count)};
}

// Masks exist only for 32-bit lanes, so 16-bit values move as whole pairs and one odd value.
inline __m128i whole_pairs(const Mask& mask) {
  return _mm_cmpgt_epi32(_mm_set1_epi32(mask.count / 2), _mm_setr_epi32(0, 1, 2, 3));
}

inline F32 load_part(const float* from, const Mask& mask) {
  return _mm256_maskload_ps(from, mask.lanes);
}
inline F64 load_part(const double* from, const Mask& mask) {
  return _mm256_maskload_pd(from, mask.lanes);
}
inline U16 load_part(const std::uint16_t* from, const Mask& mask) {
  if (mask.count == 8) return as<U16>(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  const U16 pairs =
      as<U16>(_mm_maskload_epi32(reinterpret_cast<const int*>(from), whole_pairs(mask)));
  if (mask.count % 2 == 0) return pairs;
  const auto last = static_cast<std::uint16_t>(mask.count - 1);
  return U16{0, 1, 2, 3, 4, 5, 6, 7} == last ? U16{} + from[last] : pairs;
}

// Masked stores are microcoded on AMD cores before Zen 4, so whole vectors avoid them.
inline void store_part(float* to, F32 value, const Mask& mask) {
  mask.count == 8 ? _mm256_storeu_ps(to, value) : _mm256_maskstore_ps(to, mask.lanes, value);
}
inline void store_part(double* to, F64 value, const Mask& mask) {
  mask.count == 4 ? _mm256_storeu_pd(to, value) : _mm256_maskstore_pd(to, mask.lanes, value);
}
inline void store_part(std::uint16_t* to, U16 value, const Mask& mask) {
  if (mask.count == 8) return _mm_storeu_si128(reinterpret_cast<__m128i*>(to), as<__m128i>(value));
  _mm_maskstore_epi32(reinterpret_cast<int*>(to), whole_pairs(mask), as<__m128i>(value));
  if (mask.count % 2 != 0) to[mask.count - 1] = value[mask.count - 1];
}

inline F32 fma(F32 a, F32 b, F32 sum) { return _mm256_fmadd_ps(a, b, sum); }
inline F64 fma(F64 a, F64 b, F64 sum) { return _mm256_fmadd_pd(a, b, sum); }

inline F32 widen_bf16(U16 value) {
  const U32 lanes = U32{0, 1, 2, 3, 4, 5, 6, 7} * 0x02020000U + 0x01008080U;
  return as<F32>(
      _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(as<__m128i>(value)), as<__m256i>(lanes)));
}
inline F32 widen_f16(U16 value) { return _mm256_cvtph_ps(as<__m128i>(value)); }
inline U16 narrow_f16(F32 value) {
  return as<U16>(_mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

// Rounding works on 16-bit lanes, the kept halves beside the dropped ones.
inline F32 narrow_bf16(F32 low, F32 high) {
  const __m256i order = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(2, 3, 6, 7, 10, 11, 14, 15, 0, 1, 4, 5, 8, 9, 12, 13));
  const __m256i x = _mm256_shuffle_epi8(as<__m256i>(low), order);
  const __m256i y = _mm256_shuffle_epi8(as<__m256i>(high), order);
  const __m256i kept = _mm256_unpacklo_epi64(x, y);
  // The average's top bit is the carry from adding 0x7fff and the last kept bit.
  const __m256i bias = (kept & _mm256_set1_epi16(1)) | _mm256_set1_epi16(0x7ffe);
  const __m256i carry = _mm256_srli_epi16(_mm256_avg_epu16(_mm256_unpackhi_epi64(x, y), bias), 15);
  // Saturation and the maximum stop a NaN of either sign from carrying over into a zero.
  const __m256i rounded = _mm256_max_epi16(_mm256_adds_epu16(kept, carry), kept);
  return as<F32>(_mm256_permute4x64_epi64(rounded, 0xd8));
}
inline U16 narrow_bf16(F32 value) {
  return as<U16>(_mm256_castsi256_si128(as<__m256i>(narrow_bf16(value, value))));
}
inline void store_pairs(std::uint16_t* to, F32 value, std::int64_t count) {
  const auto both = as<__m256i>(value);
  if (count == 16) return _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), both);
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm256_castsi256_si128(both));
  store_part(to + 8, as<U16>(_mm256_extracti128_si256(both, 1)), first_lanes<float>(count - 8));
}

// Tiles fold only in halves here.
template <class Vector>
Vector keep_first(int /*count*/, Vector x, Vector y) {
  return as<Vector>(_mm256_blend_ps(as<F32>(x), as<F32>(y), 0xf0));
}

inline F32 permute(F32 window, U32 index) {
  return _mm256_permutevar8x32_ps(window, as<__m256i>(index));
}
inline F32 permute(F32 low, F32 high, U32 index) {
  // The shift moves the bit that picks the vector to the sign, which the blend reads.
  return _mm256_blendv_ps(permute(low, index), permute(high, index), as<F32>(index << 28));
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
