// Tiles that read B from the caller's columns, and transpose them in registers.
#pragma once

#include "cpu/kernels/tile.hpp"
#include "cpu/kernels/transpose.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

/// Each element's sum is one chain of dependent steps, so the vectors of a strip take turns to keep
/// the pipes busy.
template <class F, int Rows, int Vectors>
void transpose_strip(const Sweep& sweep, const TilePlace& strip, Prefetcher& next_a) {
  using Vector = typename F::Vector;
  constexpr int kLoadBytes = F::kVectorDepth * F::kBytes;
  Tile<F, Rows, 1> tiles[Vectors];
  BATCHMM_UNROLL
  for (auto& tile : tiles) tile.clear();

  const char* a = at(sweep.a, strip.batch, strip.row, 0);
  const char* b = at(sweep.b, strip.batch, 0, strip.column);
  const std::int64_t b_step = sweep.b.column;
  const Stream& stream = sweep.stream;
  const std::int64_t strip_bytes = ((Vectors - 1) * F::kLanes + strip.last_lanes) * b_step;
  std::uintptr_t in_order =
      address(b) + (strip_bytes < stream.b_ahead ? stream.b_ahead : strip_bytes);
  std::int64_t bytes_left = stream.column_bytes_left;
  const auto take_turns = [&](std::int64_t last_lanes, auto... depth) {
    // Otherwise prefetches run along each column, and from its end into the next strip.
    const std::int64_t along =
        stream.b_ahead + (bytes_left > stream.b_ahead ? 0 : strip_bytes - stream.column_bytes);
    std::uintptr_t ahead = stream.in_order ? in_order : address(b) + along;
    const std::int64_t ahead_step =
        stream.in_order ? F::or_whole_vector(depth...) * F::kBytes : b_step;
    const std::int64_t elements = F::or_whole_vector(depth...);
    const std::int64_t words = F::words(elements);
    BATCHMM_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      Vector lines[F::kLanes];
      load_lines(lines,
                 {b + v * F::kLanes * b_step, b_step, v + 1 < Vectors ? F::kLanes : last_lanes},
                 [&](const char* from) {
                   prefetch(ahead);
                   ahead = opaque(ahead + ahead_step);
                   return F::load_words(from, depth...);
                 });
      // Otherwise the compiler keeps A's words for the next vector, on the stack.
      RowCursor<Rows> rows(opaque(a), sweep.a);
      for_each_transposed(lines, words, [&](int i, Vector word) {
        if (F::kDot && 2 * i + 1 == elements) return tiles[v].template step<true>(rows, {word});
        tiles[v].step(rows, {word});
      });
    }
    BATCHMM_UNROLL
    for (int row = 0; row < Rows; ++row) next_a.step();
    a += F::kLanes * sweep.a.column;
    b += kLoadBytes;
    in_order += ((Vectors - 1) * F::kLanes + last_lanes) * kLoadBytes;
    bytes_left -= kLoadBytes;
  };
  std::int64_t depth = sweep.depth;
  if (strip.last_lanes == F::kLanes) {
    for (; depth >= F::kVectorDepth; depth -= F::kVectorDepth) take_turns(F::kLanes);
  } else {
    for (; depth >= F::kVectorDepth; depth -= F::kVectorDepth) take_turns(strip.last_lanes);
  }
  if (depth > 0) take_turns(strip.last_lanes, depth);

  Tile<F, Rows, Vectors> whole;
  BATCHMM_UNROLL
  for (int row = 0; row < Rows; ++row) {
    BATCHMM_UNROLL
    for (int v = 0; v < Vectors; ++v) whole.sums[row][v] = tiles[v].sums[row][0];
  }
  whole.emit(sweep, strip);
}

template <class F, int Rows, int Vectors>
[[gnu::flatten]] void transposing_tile(Sweep& sweep, const TileRange& range) {
  Prefetcher next_a(sweep.next_a);
  for_each_tile<F, Rows, Vectors>(range, [&](const TilePlace& strip) {
    transpose_strip<F, Rows, Vectors>(sweep, strip, next_a);
  });
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
