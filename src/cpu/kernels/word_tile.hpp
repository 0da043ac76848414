// Tiles whose B is words in cache, so that the memory system is free to fetch the next blocks.
#pragma once

#include "cpu/kernels/row_reader.hpp"
#include "cpu/kernels/tile.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

/// Sums one tile, and calls `prefetch()` at each step.
template <bool Pairs, class F, int Rows, int Vectors, int Fold>
void sum_words(Tile<F, Rows, Vectors, Fold>& tile, const Sweep& sweep, const TilePlace& place,
               auto prefetch, auto... lanes) {
  RowCursor<Rows> a(at(sweep.a, place.batch, place.row, 0), sweep.a);
  RowReader<std::conditional_t<Pairs, F, typename F::Sums>, Vectors> b{
      at(sweep.b, place.batch, 0, place.column), sweep.b.row};
  // Not unrolled: that gains nothing, and makes GCC spill the sums.
  for (auto words = F::kDot ? sweep.depth >> 1 : F::words(sweep.depth); words > 0; --words) {
    b.read([&](const auto& row) { tile.step(a, row); }, lanes...);
    prefetch();
  }
  if (F::kDot && (sweep.depth & 1) != 0) {
    b.template read<true>([&](const auto& row) { tile.template step<true>(a, row); }, lanes...);
  }
}

/// With `Pairs`, B is the caller's rows of bf16, and becomes words only in the registers.
template <class F, int Rows, int Vectors, int Fold, bool Pairs>
[[gnu::flatten]] void word_tile(Sweep& sweep, const TileRange& range) {
  Prefetcher next_a(sweep.next_a);
  Prefetcher next_b(sweep.next_b);
  for_each_tile<F, Rows, Vectors>(range, [&](const TilePlace& place) {
    Tile<F, Rows, Vectors, Fold> tile;
    tile.clear();
    if (sweep.c_ahead != 0) tile.prefetch_output(sweep, place);
    const auto sum = [&](auto... lanes) {
      if (!sweep.prefetches_straight) {
        return sum_words<Pairs>(
            tile, sweep, place, [&] { next_a.step(), next_b.step(); }, lanes...);
      }
      const auto prefetch = [&] { next_a.step_straight<1>(), next_b.step_straight<Vectors>(); };
      sum_words<Pairs>(tile, sweep, place, prefetch, lanes...);
    };
    !kUnit.free_masks&& place.last_lanes == F::kLanes ? sum() : sum(place.last_lanes);
    tile.emit(sweep, place);
  });
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
