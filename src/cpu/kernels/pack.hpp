// Copies blocks of A and B into words, laid out in the order in which tiles read them.
#pragma once

#include "cpu/kernels/format.hpp"
#include "cpu/kernels/transpose.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

/// Calls `visit(line, to)` with the first line of each vector and the place of its first word.
template <class F>
void for_each_strip_vector(const Packing& packing, std::int64_t batch, auto visit) {
  const std::int64_t strip_lines = packing.strip_vectors * F::kLanes;
  for (std::int64_t strip = 0; strip < packing.lines; strip += strip_lines) {
    char* to = at(packing.to, batch, 0, strip);
    const std::int64_t end = smaller(strip + strip_lines, packing.lines);
    for (std::int64_t line = strip; line < end; line += F::kLanes, to += kUnit.bytes)
      visit(line, to);
  }
}

template <class F>
[[gnu::flatten]] void pack_strips(const Packing& arguments) {
  const Packing packing = arguments;
  const std::int64_t from_step = packing.from.row;
  const std::int64_t to_step = packing.to.row;
  // Each vector goes down a band of rows, which must stay in L1 for the next. Eight do whatever
  // their stride, and more repay the set-up better.
  const std::int64_t band = from_step >= 0 && from_step <= 256 ? 64 : 8;
  for (std::int64_t batch = 0; batch < packing.batches; ++batch) {
    for (std::int64_t k = 0; k < packing.depth; k += band) {
      for_each_strip_vector<F>(packing, batch, [&](std::int64_t line, char* to) {
        const Mask mask = F::mask(packing.lines - line);
        const char* from = at(packing.from, batch, k, line);
        to += F::words(k) * to_step;
        const auto put = [&](auto word) {
          write(to, word);
          to += to_step;
        };
        const auto next_row = [&] {
          const auto row = F::load_stored(from, mask);
          from += from_step;
          return row;
        };
        const auto put_pair = [&](auto even, auto odd) {
          if constexpr (F::kDot) {
            put(make_pairs(even, odd));
          } else {
            put(F::widen(F::kPaired ? odd : even));
            put(F::widen(F::kPaired ? even : odd));
          }
        };
        std::int64_t rows = smaller(band, packing.depth - k);
        for (; rows >= 2; rows -= 2) {
          const auto even = next_row();
          put_pair(even, next_row());
        }
        if (rows == 1) {
          F::kPaired ? put_pair(next_row(), typename F::StoredVector{}) : put(F::widen(next_row()));
        }
      });
    }
  }
}

template <class F>
[[gnu::flatten]] void pack_strips_transposed(const Packing& arguments) {
  const Packing packing = arguments;
  for (std::int64_t batch = 0; batch < packing.batches; ++batch) {
    for_each_strip_vector<F>(packing, batch, [&](std::int64_t line, char* to) {
      Lines lines{at(packing.from, batch, 0, line), packing.from.column, packing.lines - line};
      const auto copy = [&](std::int64_t count, auto... depth) {
        typename F::Vector words[F::kLanes];
        load_transposed<F, false>(words, lines, {}, depth...);
        BATCHMM_UNROLL
        for (int i = 0; i < F::kLanes; ++i) {
          if (i < count) write(to, words[i]);
          to += packing.to.row;
        }
        lines.first += F::kVectorDepth * F::kBytes;
      };
      std::int64_t depth = packing.depth;
      for (; depth >= F::kVectorDepth; depth -= F::kVectorDepth) copy(F::kLanes);
      if (depth > 0) copy(F::words(depth), depth);
    });
  }
}

/// Writes whole vectors, so each line needs room for a multiple of one.
template <class F>
[[gnu::flatten]] void pack_lines(const Packing& arguments) {
  const Packing packing = arguments;
  for (std::int64_t batch = 0; batch < packing.batches; ++batch) {
    for (std::int64_t line = 0; line < packing.lines; ++line) {
      const char* from = at(packing.from, batch, 0, line);
      char* to = at(packing.to, batch, 0, line);
      std::int64_t depth = packing.depth;
      for (; depth >= F::kVectorDepth; depth -= F::kVectorDepth) {
        write(to, F::load_words(from));
        from += F::kVectorDepth * F::kBytes;
        to += kUnit.bytes;
      }
      if (depth > 0) write(to, F::load_words(from, depth));
    }
  }
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
