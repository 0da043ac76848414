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

inline U32 zero_extend(U16 value) { return as<U32>(_mm256_cvtepu16_epi32(as<__m128i>(value))); }
inline F32 widen_f16(U16 value) { return _mm256_cvtph_ps(as<__m128i>(value)); }
inline U16 narrow_f16(F32 value) {
  return as<U16>(_mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}
inline U16 narrow_bf16(F32 value) {
  const auto rounded = as<__m256i>(round_to_bf16(value));
  return as<U16>(
      _mm_packus_epi32(_mm256_castsi256_si128(rounded), _mm256_extracti128_si256(rounded, 1)));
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
