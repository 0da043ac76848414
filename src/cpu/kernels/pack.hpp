// Copies blocks of A and B into words, laid out in the order in which tiles read them.
#pragma once

#include "cpu/kernels/format.hpp"
#include "cpu/kernels/row_reader.hpp"
#include "cpu/kernels/transpose.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

/// Calls `visit(line, end, to)` with the lines of each strip and the place of its first word.
template <class F>
void for_each_strip(const Packing& packing, std::int64_t batch, auto visit) {
  const std::int64_t strip_lines = packing.strip_vectors * F::kLanes;
  for (std::int64_t line = 0; line < packing.lines; line += strip_lines) {
    visit(line, smaller(line + strip_lines, packing.lines), at(packing.to, batch, 0, line));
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
      for_each_strip<F>(packing, batch, [&](std::int64_t line, std::int64_t end, char* strip) {
        strip += F::words(k) * to_step;
        const auto copy = [&]<int Vectors>(Constant<Vectors>, auto... lanes) {
          using Reader = RowReader<F, Vectors>;
          Reader reader{at(packing.from, batch, k, line), from_step};
          char* to = strip;
          const auto put = [&](const auto& words) {
            BATCHMM_UNROLL
            for (int v = 0; v < Vectors; ++v) write(to + v * kUnit.bytes, words[v]);
            to += to_step;
          };
          std::int64_t rows = smaller(band, packing.depth - k);
          for (; rows >= Reader::kRows; rows -= Reader::kRows) reader.read(put, lanes...);
          if (F::kPaired && rows > 0) reader.template read<true>(put, lanes...);
          strip += Vectors * kUnit.bytes;
        };
        for (; line + 2 * F::kLanes <= end; line += 2 * F::kLanes) copy(Constant<2>{});
        for (; line < end; line += F::kLanes) copy(Constant<1>{}, end - line);
      });
    }
  }
}

template <class F>
[[gnu::flatten]] void pack_strips_transposed(const Packing& arguments) {
  const Packing packing = arguments;
  const auto copy_vector = [&](const char* from, std::int64_t count, char* to) {
    const auto copy = [&](auto... depth) {
      typename F::Vector lines[F::kLanes];
      load_lines(lines, {from, packing.from.column, count},
                 [&](const char* line) { return F::load_words(line, depth...); });
      for_each_transposed(lines, F::words(F::or_whole_vector(depth...)), [&](int, auto word) {
        write(to, word);
        to += packing.to.row;
      });
      from += F::kVectorDepth * F::kBytes;
    };
    std::int64_t depth = packing.depth;
    for (; depth >= F::kVectorDepth; depth -= F::kVectorDepth) copy();
    if (depth > 0) copy(depth);
  };
  const auto copy_all = [&](auto copy_whole_vector) {
    for (std::int64_t batch = 0; batch < packing.batches; ++batch) {
      for_each_strip<F>(packing, batch, [&](std::int64_t line, std::int64_t end, char* to) {
        for (; line < end; line += F::kLanes, to += kUnit.bytes) {
          const char* from = at(packing.from, batch, 0, line);
          line + F::kLanes <= end ? copy_whole_vector(from, to) : copy_vector(from, end - line, to);
        }
      });
    }
  };
  // Short lines that adjoin need only a load for each word, not one for each line.
  const bool adjoin =
      packing.from.column == packing.depth * F::kBytes && (!F::kPaired || packing.depth % 2 == 0);
  if (!adjoin || packing.depth == 0 || F::words(packing.depth) > 4)
    return copy_all([&](const char* from, char* to) { copy_vector(from, F::kLanes, to); });
  count_to<4>([&]<int Words>() {
    if (Words != F::words(packing.depth)) return;
    copy_all([&](const char* from, char* to) {
      typename F::Vector run[4] = {};
      BATCHMM_UNROLL
      for (int v = 0; v < Words; ++v)
        run[v] = F::load_words(from + v * F::kVectorDepth * F::kBytes);
      count_to<Words>([&]<int Next>() {
        write(to + (Next - 1) * packing.to.row, small_transpose<F::kLanes, Words, Next - 1>(run));
      });
    });
  });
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
