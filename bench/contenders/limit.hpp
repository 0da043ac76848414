// Shared by the two loops that measure the machine's limit, which are compiled for the CPU at hand.
#pragma once

#include <omp.h>

#include <string>
#include <vector>

#include "contenders/contender.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace batchmm::bench {

#if defined(__AVX512F__)
inline constexpr int kVectorBytes = 64;
#elif defined(__AVX__)
inline constexpr int kVectorBytes = 32;
#else
inline constexpr int kVectorBytes = 16;
#endif

using Vector = float __attribute__((vector_size(kVectorBytes)));

inline std::string vector_width() { return std::to_string(kVectorBytes * 8) + "-bit vectors"; }

/// Makes the compiler compute a value that nothing uses.
inline void keep(Vector value) { [[maybe_unused]] volatile Vector kept = value; }

/// Adds a way that calls share(thread, threads) on every thread, and one that spares a small case
/// the cost of waking them.
template <class Share>
void add_limit_ways(std::vector<Way>& ways, const std::string& name, const Operands& operands,
                    const Share& share) {
  const auto on_all_threads = [=] {
#pragma omp parallel
    share(omp_get_thread_num(), omp_get_num_threads());
  };
  ways.push_back({name, on_all_threads, /*writes_product=*/false});
  if (!operands.is_small()) return;
  ways.push_back({"serial " + name, [=] { share(0, 1); }, /*writes_product=*/false});
}

}  // namespace batchmm::bench
