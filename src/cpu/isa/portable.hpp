// What the vector extensions cannot say, lane by lane in plain C++. These stay out of line, because
// unrolled copies in every tile would cost minutes of compiling and gain little.
#pragma once

#include <cmath>

#include "batchmm/dtype.hpp"
#include "cpu/isa/counted_masks.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

template <class Vector, class Function>
[[gnu::noinline]] Vector from_lanes(Function lane,
                                    Mask count = sizeof(Vector) / sizeof(Vector{}[0])) {
  Vector result{};
  for (int i = 0; i < count; ++i) result[i] = lane(i);
  return result;
}

template <class Vector, class Lane>
Vector load_first(const Lane* from, Mask count) {
  return from_lanes<Vector>([=](int i) { return from[i]; }, count);
}

template <class Lane, class Vector>
[[gnu::noinline]] void store_part(Lane* to, Vector value, Mask count) {
  for (int i = 0; i < count; ++i) to[i] = value[i];
}

inline F64 fma(F64 a, F64 b, F64 sum) {
  return from_lanes<F64>([=](int i) { return std::fma(a[i], b[i], sum[i]); });
}

// Where the CPU has no FMA, libm's takes some 20 ns. In f64 the product is exact, and a sum that is
// rounded to odd (truncated, with its last bit set if inexact) can be rounded again without harm.
[[gnu::noinline]] inline F32 fma(F32 a, F32 b, F32 sum) {
  using U64 [[gnu::vector_size(sizeof(F64))]] = std::uint64_t;
  const auto two_lanes = [&](int i) {
    const auto widen = [=](F32 value) { return F64{value[i], value[i + 1]}; };
    const F64 product = widen(a) * widen(b);
    const F64 addend = widen(sum);
    const F64 nearest = product + addend;
    const F64 addend_part = nearest - product;
    const F64 error = (product - (nearest - addend_part)) + (addend - addend_part);
    // Beside an infinity or NaN the error is NaN, and neither comparison holds.
    const U64 inexact = as<U64>(error * error > 0) & 1U;
    const U64 rounded_outward = as<U64>(error * nearest < 0) & 1U;
    return as<F64>((as<U64>(nearest) - rounded_outward) | inexact);
  };
  return __builtin_convertvector(__builtin_shufflevector(two_lanes(0), two_lanes(2), 0, 1, 2, 3),
                                 F32);
}

inline F32 widen_bf16(U16 value) { return as<F32>(__builtin_convertvector(value, U32) << 16); }
inline F32 widen_f16(U16 value) {
  return from_lanes<F32>([=](int i) { return static_cast<float>(as<f16>(value[i])); });
}
inline U16 narrow_f16(F32 value) {
  return from_lanes<U16>([=](int i) { return f16(value[i]).bits; });
}
inline U16 narrow_bf16(F32 value) { return __builtin_convertvector(round_to_bf16(value), U16); }

inline F32 permute(F32 low, F32 high, U32 index) {
  // As integers, since half of an f64 may look like a signalling NaN.
  return as<F32>(from_lanes<U32>(
      [=](int i) { return as<U32>((index[i] & 4) != 0 ? high : low)[index[i] % 4]; }));
}
inline F32 permute(F32 window, U32 index) { return permute(window, window, index); }

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
