// For the sets that have no masked loads or stores: a mask is the number of its lanes.
#pragma once

#include "cpu/isa/vectors.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

using Mask = std::int64_t;

template <class Lane>
Mask first_lanes(std::int64_t count) {
  return count;
}

/// Each set defines this. The other lanes are zero.
template <class Vector, class Lane>
Vector load_first(const Lane* from, Mask count);

inline F32 load_part(const float* from, Mask count) { return load_first<F32>(from, count); }
inline F64 load_part(const double* from, Mask count) { return load_first<F64>(from, count); }
inline U16 load_part(const std::uint16_t* from, Mask count) { return load_first<U16>(from, count); }

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
