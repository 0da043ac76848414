// What the vector extensions cannot say, for NEON on AArch64.
#pragma once

#include <arm_neon.h>

#include "cpu/isa/counted_masks.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

template <class Vector, class Lane>
Vector load_first(const Lane* from, Mask count) {
  constexpr int kLanes = sizeof(Vector) / sizeof(Lane);
  Vector value{};
  if (count == kLanes) {
    __builtin_memcpy(&value, from, sizeof value);
    return value;
  }
  if (count > 0) value[0] = from[0];
  if constexpr (kLanes == 4) {
    if (count > 1) value[1] = from[1];
    if (count > 2) value[2] = from[2];
  }
  return value;
}

template <class Lane, class Vector>
void store_part(Lane* to, Vector value, Mask count) {
  constexpr int kLanes = sizeof(Vector) / sizeof(Lane);
  if (count == kLanes) {
    __builtin_memcpy(to, &value, sizeof value);
    return;
  }
  if (count > 0) to[0] = value[0];
  if constexpr (kLanes == 4) {
    if (count > 1) to[1] = value[1];
    if (count > 2) to[2] = value[2];
  }
}

inline F64 fma(F64 a, F64 b, F64 sum) { return vfmaq_f64(sum, a, b); }

// Arm flushes a result that is subnormal before rounding, and x86 one that is so after. They differ
// only where rounding gives the least normal number, which shows in twice the result.
inline F32 fma(F32 a, F32 b, F32 sum) {
  const F32 result = vfmaq_f32(sum, a, b);
  if constexpr (Isa::BATCHMM_ISA_NAMESPACE == Isa::neon) return result;
  const F32 twice = vfmaq_f32(sum + sum, a + a, b);
  return vabsq_f32(twice) == 0x1p-125F ? twice * 0.5F : result;
}

inline F32 widen_bf16(U16 value) { return as<F32>(vshll_n_u16(value, 16)); }
inline F32 widen_f16(U16 value) { return vcvt_f32_f16(vreinterpret_f16_u16(value)); }
inline U16 narrow_f16(F32 value) { return vreinterpret_u16_f16(vcvt_f16_f32(value)); }
inline U16 narrow_bf16(F32 value) { return vmovn_u32(round_to_bf16(value)); }

inline uint8x16_t byte_index(U32 lane) { return as<uint8x16_t>(lane * 0x04040404U + 0x03020100U); }

inline F32 permute(F32 window, U32 index) {
  return as<F32>(vqtbl1q_u8(as<uint8x16_t>(window), byte_index(index % 4)));
}
inline F32 permute(F32 low, F32 high, U32 index) {
  return as<F32>(vqtbl2q_u8({{as<uint8x16_t>(low), as<uint8x16_t>(high)}}, byte_index(index % 8)));
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
