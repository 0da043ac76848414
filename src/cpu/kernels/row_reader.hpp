// Turns rows of elements, which follow one another along K, into rows of words.
#pragma once

#include "cpu/kernels/format.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

template <class F, int Vectors>
struct RowReader {
  /// How many rows one read() takes.
  static constexpr int kRows = F::kPaired ? 2 : 1;
  static constexpr int kVectorStep = F::kLanes * F::kBytes;

  const char* row;
  std::int64_t step;

  /// Calls `use(words)` for each row of words, in the order of summation. `Lone` is for the row
  /// that ends an odd K, whose partner is zero. Takes the lanes of the last vector, or nothing for
  /// all.
  template <bool Lone = false>
  void read(auto use, auto... last_lanes) {
    typename F::Vector words[Vectors] = {};
    const char* odd = row + (Lone || !F::kPaired ? 0 : step);
    if constexpr (F::kDot) {
      BATCHMM_UNROLL
      for (int v = 0; v < Vectors; v += 2) {
        // One load of a row serves two vectors of pairs.
        const auto load = [&](const char* from) {
          from += v * kVectorStep;
          if (v + 1 == Vectors) return as_low_half(F::load_stored(from, F::mask(last_lanes)...));
          if (v + 2 < Vectors) return in_register(F::load_words(from));
          return in_register(F::load_words(from, (F::kLanes + last_lanes)...));
        };
        const F32 even_row = load(row);
        const F32 odd_row = Lone ? F32{} : load(odd);
        words[v] = make_pairs(even_row, odd_row, 0);
        if (v + 1 < Vectors) words[v + 1] = make_pairs(even_row, odd_row, F::kLanes);
      }
    } else {
      const auto widen = [&](const char* from) {
        BATCHMM_UNROLL
        for (int v = 0; v + 1 < Vectors; ++v) words[v] = F::load(from + v * kVectorStep);
        words[Vectors - 1] = F::load(from + (Vectors - 1) * kVectorStep, F::mask(last_lanes)...);
      };
      if constexpr (F::kPaired) {
        if (!Lone) widen(odd);
        use(words);
      }
      widen(row);
    }
    use(words);
    if (!Lone) row = opaque(row + kRows * step);
  }
};

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
