// Chooses among the instruction sets at run time.
#pragma once

#include <string_view>

#include "cpu/kernels/kernel_set.hpp"

namespace batchmm::cpu {

std::string_view name(Isa isa);

/// The set that every CPU of this architecture can run.
#ifdef __aarch64__
inline constexpr Isa kLeastIsa = Isa::neon_careful;
#else
inline constexpr Isa kLeastIsa = Isa::portable;
#endif

/// The best set that this CPU and its operating system can run.
Isa supported_isa();
/// That, capped by the environment variable BATCHMM_ISA. Throws Error if it names no set.
Isa chosen_isa();

const KernelSet& kernels_for(Isa isa, DType dtype);

}  // namespace batchmm::cpu
