// Square transposes in registers.
#pragma once

#include <utility>

#include "cpu/kernels/format.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

// Shuffles are cheapest within 16-byte groups of lanes, or on whole groups. So a transpose first
// works within the groups, by zipping, and then moves the groups, by unzipping.

template <int Half, class Vector, int... Lane>
Vector zip_within_groups(Vector x, Vector y, std::integer_sequence<int, Lane...>) {
  constexpr int kLanes = sizeof...(Lane);
  constexpr int kGroup = 16 / sizeof(x[0]);
  return __builtin_shufflevector(
      x, y, (Lane % 2 * kLanes + Lane / kGroup * kGroup + (Half * kGroup + Lane % kGroup) / 2)...);
}

template <int Parity, class Vector, int... Lane>
Vector unzip_groups(Vector x, Vector y, std::integer_sequence<int, Lane...>) {
  constexpr int kGroup = 16 / sizeof(x[0]);
  return __builtin_shufflevector(x, y, ((Lane / kGroup * 2 + Parity) * kGroup + Lane % kGroup)...);
}

template <class Vector, int Lanes>
void transpose(Vector (&rows)[Lanes]) {
  constexpr int kGroup = 16 * Lanes / sizeof(Vector);
  constexpr auto kSequence = std::make_integer_sequence<int, Lanes>{};
  BATCHMM_UNROLL
  for (int round = 1; round < Lanes; round *= 2) {
    Vector next[Lanes];
    BATCHMM_UNROLL
    for (int pair = 0; pair < Lanes / 2; ++pair) {
      if (round < kGroup) {
        const int first = pair / (kGroup / 2) * kGroup + pair % (kGroup / 2);
        next[2 * pair] = zip_within_groups<0>(rows[first], rows[first + kGroup / 2], kSequence);
        next[2 * pair + 1] = zip_within_groups<1>(rows[first], rows[first + kGroup / 2], kSequence);
      } else {
        const int first = pair / kGroup * 2 * kGroup + pair % kGroup;
        next[pair] = unzip_groups<0>(rows[first], rows[first + kGroup], kSequence);
        next[pair + Lanes / 2] = unzip_groups<1>(rows[first], rows[first + kGroup], kSequence);
      }
    }
    BATCHMM_UNROLL
    for (int i = 0; i < Lanes; ++i) rows[i] = next[i];
  }
}

/// Lines that are contiguous along K, one for each lane.
struct Lines {
  const char* first;
  std::int64_t step;
  std::int64_t count;  ///< Lanes beyond these are zero.
};

/// Where to prefetch while lines are loaded: one address for each.
struct Ahead {
  std::uintptr_t first;
  std::int64_t step;
};

/// Gives words[i] the i-th word of every line, from kVectorDepth elements or from `depth` of them.
template <class F, bool Prefetch = true>
void load_transposed(typename F::Vector (&words)[F::kLanes], Lines lines, Ahead ahead,
                     auto... depth) {
  const auto load = [&](auto has_line) {
    BATCHMM_UNROLL
    for (int i = 0; i < F::kLanes; ++i) {
      words[i] = typename F::Vector{};
      if (!has_line(i)) continue;
      words[i] = F::load_words(lines.first, depth...);
      if (Prefetch) prefetch(ahead.first);
      lines.first += lines.step;
      ahead.first += ahead.step;
      // Otherwise the compiler works out all the addresses in advance, and spills them.
      asm volatile("" : "+r"(lines.first), "+r"(ahead.first));
    }
  };
  if (sizeof...(depth) == 0 && lines.count >= F::kLanes) [[likely]] {
    load([](int) { return true; });
  } else {
    load([&](int i) { return i < lines.count; });
  }
  transpose(words);
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
