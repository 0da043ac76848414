// Tiles that read B from the caller's rows, and widen or pair them on the way.
#pragma once

#include "cpu/kernels/row_reader.hpp"
#include "cpu/kernels/tile.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

/// A tile, and where it stands in A and B.
template <class F, int Rows, int Vectors>
struct StreamingTile : Tile<F, Rows, Vectors> {
  using Reader = RowReader<F, Vectors>;

  StreamingTile(const Sweep& sweep, const char* a_first, const char* b_first)
      : a(a_first, sweep.a), b{b_first, sweep.b.row}, ahead(sweep.stream.b_ahead) {}

  void add_rows(auto... lanes) {
    BATCHMM_UNROLL
    for (int row = 0; row < Reader::kRows; ++row)
      prefetch_bytes<Vectors * F::kLanes * F::kBytes>(address(b.row) + row * b.step + ahead);
    b.read([&](const auto& words) { this->step(a, words); }, lanes...);
  }
  void add_odd_row(std::int64_t depth, auto... lanes) {
    if (!F::kPaired || (depth & 1) == 0) return;
    b.template read<true>([&](const auto& words) { this->template step<F::kDot>(a, words); },
                          lanes...);
  }

  RowCursor<Rows> a;
  Reader b;
  std::int64_t ahead;
};

/// Calls `add_rows()` until it has taken `depth` rows of B, or all but an odd one.
template <class F, int RowsOfA>
void for_each_row(std::int64_t depth, Prefetcher& next_a, auto add_rows) {
  constexpr int kRows = RowReader<F, 1>::kRows;
  constexpr int kSteps = kStepsPerPrefetchOfA / (F::kDot ? 1 : kRows);
  for (; depth >= kRows; depth -= kSteps * kRows) {
    BATCHMM_UNROLL
    for (int row = 0; row < RowsOfA; ++row) next_a.step();
    if constexpr (RowsOfA <= 2) {
      // With a load instruction for each row of a pass, the hardware sees each go along its row and
      // does not prefetch down the columns. Taller tiles lose more by the longer code.
      [&]<int... Step>(std::integer_sequence<int, Step...>) {
        static_cast<void>(((add_rows(), depth >= (Step + 2) * kRows) && ...));
      }(std::make_integer_sequence<int, kSteps>{});
    } else {
      BATCHMM_NO_UNROLL
      for (std::int64_t left = smaller(kSteps, depth / kRows); left > 0; --left) add_rows();
    }
  }
}

/// Each pass reads a few rows of B from end to end, and parks the sums. Matrices that are taken
/// together take turns with their passes.
template <class F, int Rows>
[[gnu::flatten]] void streaming_tile(Sweep& sweep, const TileRange& range) {
  const Stream& stream = sweep.stream;
  Prefetcher next_a(sweep.next_a);
  const auto pass = [&](std::int64_t batch, std::int64_t slot, std::int64_t row, std::int64_t k) {
    const std::int64_t depth = smaller(stream.pass_depth, sweep.depth - k);
    const bool last = k + depth == sweep.depth;
    const char* a = at(sweep.a, batch, row, F::words(k));
    const char* b = at(sweep.b, batch, k, 0);
    const auto multiply = [&]<int Vectors>(Constant<Vectors>, std::int64_t column, auto... lanes) {
      const TilePlace parked{slot, row, column, F::kLanes};
      StreamingTile<F, Rows, Vectors> tile(sweep, a, b + column * F::kBytes);
      k == 0 ? tile.clear() : tile.resume(stream.parked, parked);
      if (sweep.c_ahead != 0) tile.prefetch_output(sweep, {batch, row, column, 0});
      for_each_row<F, Rows>(depth, next_a, [&] { tile.add_rows(lanes...); });
      tile.add_odd_row(depth, lanes...);
      last ? tile.emit(sweep, {batch, row, column, F::or_all_lanes(lanes...)})
           : tile.park(stream.parked, parked);
    };
    std::int64_t column = 0;
    const auto left = [&] { return range.column_end - column; };
    // Few rows need a wide tile to have enough sums.
    constexpr int kMostWideRows = max_tile_rows(kUnit, 4) < 4 ? max_tile_rows(kUnit, 4) : 4;
    if constexpr (Rows <= kMostWideRows) {
      for (; left() >= 4 * F::kLanes; column += 4 * F::kLanes) multiply(Constant<4>{}, column);
    }
    if constexpr (Rows <= max_tile_rows(kUnit, 2)) {
      for (; left() > F::kLanes; column += 2 * F::kLanes) {
        if constexpr (kUnit.free_masks) {
          multiply(Constant<2>{}, column, smaller(F::kLanes, left() - F::kLanes));
        } else {
          if (left() < 2 * F::kLanes) break;
          multiply(Constant<2>{}, column);
        }
      }
    }
    for (; left() > 0; column += F::kLanes)
      multiply(Constant<1>{}, column, smaller(F::kLanes, left()));
  };
  for (std::int64_t first = range.batch; first < range.batch_end; first += stream.together) {
    const std::int64_t matrices = smaller(stream.together, range.batch_end - first);
    std::int64_t k = 0;
    do {
      for (std::int64_t slot = 0; slot < matrices; ++slot) {
        for (std::int64_t row = range.row; row < range.row_end; row += Rows)
          pass(first + slot, slot, row, k);
      }
      k += stream.pass_depth;
    } while (k < sweep.depth);
  }
}

/// The range has all rows, and one vector of columns.
template <class F, int Rows>
[[gnu::flatten]] void stacked_tile(Sweep& sweep, const TileRange& range) {
  Prefetcher next_a(sweep.next_a);
  const std::int64_t lanes = range.column_end;
  // Each half of the range is read in order. An odd matrix between them is its own partner.
  const std::int64_t half = (range.batch_end - range.batch + 1) / 2;
  for (std::int64_t batch = range.batch; batch < range.batch + half; ++batch) {
    const std::int64_t other = batch + half < range.batch_end ? batch + half : batch;
    StreamingTile<F, Rows, 1> first(sweep, at(sweep.a, batch, 0, 0), at(sweep.b, batch, 0, 0));
    StreamingTile<F, Rows, 1> second(sweep, at(sweep.a, other, 0, 0), at(sweep.b, other, 0, 0));
    first.clear();
    second.clear();
    for_each_row<F, 2 * Rows>(sweep.depth, next_a, [&] {
      first.add_rows(lanes);
      second.add_rows(lanes);
    });
    first.add_odd_row(sweep.depth, lanes);
    second.add_odd_row(sweep.depth, lanes);
    first.emit(sweep, {batch, 0, 0, lanes});
    if (other > batch) second.emit(sweep, {other, 0, 0, lanes});
  }
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
