// The vector types of the instruction set being compiled, whose name is BATCHMM_ISA_NAMESPACE.
#pragma once

#include <cstdint>

#include "cpu/isa/geometry.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

inline constexpr VectorUnit kUnit = vector_unit(Isa::BATCHMM_ISA_NAMESPACE);

using F32 [[gnu::vector_size(kUnit.bytes)]] = float;
using F64 [[gnu::vector_size(kUnit.bytes)]] = double;
using U32 [[gnu::vector_size(kUnit.bytes)]] = std::uint32_t;
/// As many 16-bit values as F32 has lanes.
using U16 [[gnu::vector_size(kUnit.bytes / 2)]] = std::uint16_t;

template <class To, class From>
To as(From value) {
  return __builtin_bit_cast(To, value);
}

/// For a vector with several uses, each of which the compiler would otherwise load again.
template <class Vector>
Vector in_register(Vector value) {
#ifdef __aarch64__
  asm("" : "+w"(value));
#else
  asm("" : "+v"(value));
#endif
  return value;
}

// Defined, and used, only where tiles fold.
/// The first `count` lanes of x, and the rest of y.
template <class Vector>
Vector keep_first(int count, Vector x, Vector y);

// Defined, and used, only where kUnit.joins_bf16 is set.
inline F32 narrow_bf16(F32 low, F32 high);
/// More 16-bit values than there are lanes, and at most twice as many.
inline void store_pairs(std::uint16_t* to, F32 value, std::int64_t count);

// Defined, and used, only where kUnit.bf16_dot is set.
inline F32 dot_pairs(F32 a, F32 b, F32 sum);
/// Up to two 16-bit values for each lane.
inline F32 load_pairs(const std::uint16_t* from, std::int64_t count);
/// Pairs the 16-bit values of two vectors, from the one numbered `first` on.
inline F32 make_pairs(F32 even, F32 odd, unsigned first);
inline F32 as_low_half(U16 value);
/// As permute(), with an index for each 16-bit half of a lane.
inline F32 permute_halves(F32 window, U32 index);
inline F32 permute_halves(F32 low, F32 high, U32 index);

/// Rounds to nearest even, leaving each bf16 in the low half of its lane.
inline U32 round_to_bf16(F32 value) {
  const U32 bits = as<U32>(value);
  const U32 rounded = (bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16;
  return (bits & 0x7fffffffU) > 0x7f800000U ? U32{} + 0x7fc0U : rounded;
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
