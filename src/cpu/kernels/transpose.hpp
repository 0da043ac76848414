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
  std::int64_t count;  ///< Lanes beyond these repeat the last line.
};

/// Gives words[i] the i-th word of every line, from kVectorDepth elements or from `depth` of them.
/// `touch` sees each address that is loaded.
template <class F>
void load_transposed(typename F::Vector (&words)[F::kLanes], Lines lines, auto touch, auto... depth) {
  const char* line = lines.first;
  BATCHMM_UNROLL
  for (int i = 0; i < F::kLanes; ++i) {
    words[i] = F::load_words(line, depth...);
    touch(line);
    line += i + 1 < lines.count ? lines.step : 0;
    // Otherwise the compiler keeps all the lines' addresses, on the stack.
    asm("" : "+r"(line));
  }
  transpose(words);
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
