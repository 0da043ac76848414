#include "cpu/kernels/dispatch.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "problem/names.hpp"

namespace batchmm::cpu {
namespace {
constexpr std::array<std::string_view, 6> kNames{"portable",    "avx2",         "avx512",
                                                 "avx512_bf16", "neon_careful", "neon"};
}

std::string_view name(Isa isa) { return kNames.at(static_cast<std::size_t>(isa)); }

#ifdef __aarch64__

Isa supported_isa() { return Isa::neon; }

const KernelSet& kernels_for(Isa isa, DType dtype) {
  if (isa == Isa::neon_careful && dtype == DType::bf16)
    return kernel_set<Isa::neon_careful, bf16>();
  return visit(dtype, []<class Element>(Element) -> const KernelSet& {
    return kernel_set<Isa::neon, Element>();
  });
}

#else

constexpr bool kHasAvx512Kernels = BATCHMM_AVX512 != 0;

// These features must cover the compiler flags in CMakeLists.txt. No CPU has AVX2 and FMA
// without F16C, which Clang 16 cannot ask for.
Isa supported_isa() {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::portable;
  if (!kHasAvx512Kernels) return Isa::avx2;
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
      !__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512dq")) {
    return Isa::avx2;
  }
  return __builtin_cpu_supports("avx512bf16") ? Isa::avx512_bf16 : Isa::avx512;
}

const KernelSet& kernels_for(Isa isa, DType dtype) {
  if constexpr (kHasAvx512Kernels) {
    if (isa == Isa::avx512_bf16 && dtype == DType::bf16)
      return kernel_set<Isa::avx512_bf16, bf16>();
  }
  return visit(dtype, [isa]<class Element>(Element) -> const KernelSet& {
    if constexpr (kHasAvx512Kernels) {
      if (isa >= Isa::avx512) return kernel_set<Isa::avx512, Element>();
    }
    if (isa == Isa::avx2) return kernel_set<Isa::avx2, Element>();
    return kernel_set<Isa::portable, Element>();
  });
}

#endif

// The other architecture's names cap nothing, so that one setting can serve a mixed fleet.
Isa chosen_isa() {
  const char* text = std::getenv("BATCHMM_ISA");
  if (text == nullptr || *text == '\0') return supported_isa();
  const auto cap = parse_name<Isa>("BATCHMM_ISA", kNames, text);
  return cap < kLeastIsa ? supported_isa() : std::min(supported_isa(), cap);
}

}  // namespace batchmm::cpu
