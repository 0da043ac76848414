// The three ways in which a register tile can be fed with B.
#pragma once

#include "cpu/kernels/tile.hpp"
#include "cpu/kernels/transpose.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

/// Sets row[v] = load(offset of vector v), with a mask too for the last.
template <int VectorStep, class Vector, int Vectors>
void load_row(Vector (&row)[Vectors], const Mask& mask, auto load) {
  BATCHMM_UNROLL
  for (int v = 0; v < Vectors - 1; ++v) row[v] = load(v * VectorStep);
  row[Vectors - 1] = load((Vectors - 1) * VectorStep, mask);
}

/// B is words in cache, so the memory system is free to fetch the next blocks of A and B.
template <class F, int Rows, int Vectors>
[[gnu::flatten]] void word_tile(Sweep& sweep, const TileRange& range) {
  for_each_tile<F, Rows>(sweep, range, [&](const TilePlace& place) {
    Tile<F, Rows, Vectors> tile;
    tile.start(sweep, place);
    {
      const Mask mask = F::mask(place.last_lanes);
      RowCursor<Rows> a(at(sweep.a, place.batch, place.row, 0), sweep.a);
      const char* b = at(sweep.b, place.batch, 0, place.column);
      const std::int64_t b_step = sweep.b.row;
      Prefetcher next_a(sweep.next_a);
      Prefetcher next_b(sweep.next_b);
      typename F::Vector row[Vectors];
      const auto load = [&](int offset, auto... part) {
        return F::Sums::load(b + offset, part...);
      };
      // Not unrolled: that gains nothing, and makes GCC spill the sums.
      for (auto words = F::kDot ? sweep.depth >> 1 : F::words(sweep.depth); words > 0; --words) {
        load_row<kUnit.bytes>(row, mask, load);
        tile.step(a, row);
        b += b_step;
        next_a.step();
        next_b.step();
      }
      if (F::kDot && (sweep.depth & 1) != 0) {
        load_row<kUnit.bytes>(row, mask, load);
        tile.template step<true>(a, row);
      }
    }
    tile.emit(sweep, place);
  });
}

/// B is read once, from the caller's rows, and widened or paired on the way.
template <class F, int Rows, int Vectors>
[[gnu::flatten]] void streaming_tile(Sweep& sweep, const TileRange& range) {
  constexpr int kVectorStep = F::kLanes * F::kBytes;
  for_each_tile<F, Rows>(sweep, range, [&](const TilePlace& place) {
    Tile<F, Rows, Vectors> tile;
    tile.start(sweep, place);
    {
      const Mask mask = F::mask(place.last_lanes);
      RowCursor<Rows> a(at(sweep.a, place.batch, place.row, 0), sweep.a);
      const char* b = at(sweep.b, place.batch, 0, place.column);
      const std::int64_t b_step = sweep.b.row;
      Prefetcher next_b(sweep.next_b);
      Prefetcher next_a(sweep.next_a);
      typename F::Vector row[Vectors];
      const auto load = [](const char* from, int offset, auto... part) {
        return F::load_stored(from + offset, part...);
      };
      if constexpr (F::kDot) {
        for (std::int64_t pairs = sweep.depth >> 1; pairs > 0; --pairs, b += 2 * b_step) {
          load_row<kVectorStep>(row, mask, [&](auto... where) {
            return make_pairs(load(b, where...), load(b + b_step, where...));
          });
          tile.step(a, row);
          next_a.step();
          next_b.step<Vectors * kVectorStep>();
          next_b.step<Vectors * kVectorStep>();
        }
        if ((sweep.depth & 1) != 0) {
          load_row<kVectorStep>(
              row, mask, [&](auto... where) { return make_pairs(load(b, where...), U16{}); });
          tile.template step<true>(a, row);
        }
      } else {
        const auto step_through = [&](const char* from) {
          load_row<kVectorStep>(row, mask,
                                [&](auto... where) { return F::widen(load(from, where...)); });
          tile.step(a, row);
        };
        const std::int64_t rows = F::kPaired ? sweep.depth & ~1 : sweep.depth;
        for (std::int64_t k = 0; k < rows; ++k) {
          step_through(b + (F::kPaired ? k ^ 1 : k) * b_step);
          next_a.step();
          next_b.step<Vectors * kVectorStep>();
        }
        if (rows < sweep.depth) {
          a.advance();  // Past the zero that stands in for the odd element.
          step_through(b + rows * b_step);
        }
      }
    }
    tile.emit(sweep, place);
  });
}

/// B is read once, from the caller's columns, and transposed in registers. Each element's sum is
/// one chain of dependent steps, so the vectors of a strip take turns to keep the pipes busy.
template <class F, int Rows>
[[gnu::flatten]] void transposing_tile(Sweep& sweep, const TileRange& range) {
  using Vector = typename F::Vector;
  for_each_tile<F, Rows>(sweep, range, [&](const TilePlace& strip) {
    const int vectors = range.strip_vectors;
    const auto place = [&](int v) {
      return TilePlace{strip.batch, strip.row, strip.column + v * F::kLanes,
                       v + 1 == vectors ? strip.last_lanes : F::kLanes};
    };
    Tile<F, Rows, 1> tiles[kMaxTileVectors];
    for (int v = 0; v < vectors; ++v) tiles[v].start(sweep, place(v));

    const char* a = at(sweep.a, strip.batch, strip.row, 0);
    const char* b = at(sweep.b, strip.batch, 0, strip.column);
    constexpr int kLoadBytes = F::kVectorDepth * F::kBytes;
    std::uintptr_t dense_ahead = address(b) + sweep.b_ahead;
    const auto take_turns = [&](auto multiply, auto... depth) {
      for (int v = 0; v < vectors; ++v) {
        Vector words[F::kLanes];
        const Lines lines{b + v * F::kLanes * sweep.b.column, sweep.b.column, place(v).last_lanes};
        const Ahead ahead = sweep.b_dense ? Ahead{dense_ahead, kLoadBytes}
                                          : Ahead{address(lines.first) + sweep.b_ahead, lines.step};
        dense_ahead += lines.count * kLoadBytes;
        load_transposed<F>(words, lines, ahead, depth...);
        RowCursor<Rows> rows(a, sweep.a);
        Tile<F, Rows, 1> tile = tiles[v];
        multiply(tile, rows, words);
        tiles[v] = tile;
      }
      a += F::kLanes * sweep.a.column;
      b += kLoadBytes;
    };
    std::int64_t depth = sweep.depth;
    for (; depth >= F::kVectorDepth; depth -= F::kVectorDepth) {
      take_turns([](auto& tile, auto& rows, auto& words) {
        BATCHMM_UNROLL
        for (int i = 0; i < F::kLanes; ++i) tile.step(rows, {words[i]});
      });
    }
    if (depth > 0) {
      take_turns(
          [=](auto& tile, auto& rows, auto& words) {
            const std::int64_t whole = F::kDot ? depth >> 1 : F::words(depth);
            for (int i = 0; i < whole; ++i) tile.step(rows, {words[i]});
            if (F::kDot && (depth & 1) != 0) tile.template step<true>(rows, {words[whole]});
          },
          depth);
    }
    for (int v = 0; v < vectors; ++v) Tile<F, Rows, 1>(tiles[v]).emit(sweep, place(v));
  });
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
