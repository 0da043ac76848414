#include "cpu/strategies/tile_cover.hpp"

#include <algorithm>
#include <bit>

namespace batchmm::cpu {
namespace {

Split cut_into_strips(const Tiling& tiling, const WordFormat& format, std::int64_t rows,
                      std::int64_t vectors) {
  const std::int64_t width = tiling.strip_vectors;
  switch (tiling.b_feed) {
    case Feed::prepacked: return Split::whole_first(vectors, width);
    case Feed::streamed: return Split::evenly(vectors, 1);  // Those tiles find their own strips.
    case Feed::transposed: {
      // A strip that is too narrow waits for its sums, so a wider one takes what is left over.
      const auto tile_rows = std::min<std::int64_t>(rows, max_transposing_rows(format.unit));
      const int widest = max_transposing_vectors(format.unit, static_cast<int>(tile_rows));
      return Split::evenly(vectors, std::max(vectors / width, ceil_div(vectors, widest)));
    }
    default: return Split::evenly(vectors, ceil_div(vectors, width));
  }
}

std::int64_t tallest_tile(Feed feed, const WordFormat& format, std::int64_t vectors) {
  if (feed == Feed::transposed) return max_transposing_rows(format.unit);
  return max_tile_rows(
      format.unit,
      static_cast<int>(feed == Feed::streamed ? std::min<std::int64_t>(vectors, 2) : vectors));
}

TileKernel kernel_for(const KernelSet& kernels, const Tiling& tiling, std::int64_t rows,
                      std::int64_t vectors, std::int64_t fold) {
  const Feed feed = tiling.b_feed;
  if (feed == Feed::streamed)
    return (tiling.stacks ? kernels.stacked_tile : kernels.streaming_tile)[rows - 1];
  if (feed == Feed::transposed) return kernels.transposing_tile[vectors - 1][rows - 1];
  const auto& by_fold = feed == Feed::paired ? kernels.pairing_tile : kernels.word_tile;
  return by_fold[std::countr_zero<std::uint64_t>(fold)][vectors - 1][rows - 1];
}

}  // namespace

void TileCover::cut(const Plan& plan, const KernelSet& kernels, std::int64_t rows,
                    std::int64_t columns) {
  const Tiling& tiling = plan.tiling;
  const WordFormat& format = plan.format;
  const Feed feed = tiling.b_feed;
  const std::int64_t vectors = format.vectors(columns);
  strips_ = cut_into_strips(tiling, format, rows, vectors);
  tiles_ = 0;
  bands_.clear();
  const auto add_band = [&](const Split::Kind& strips, std::int64_t fold) {
    if (strips.pieces == 0) return;
    const std::int64_t first = strips.first * format.lanes;
    const std::int64_t end = std::min(strips.end() * format.lanes, columns);
    Band& band = bands_.extend();
    band.calls.clear();
    band.columns_at_once = tiling.strip_by_strip ? strips.size * format.lanes : end - first;
    const std::int64_t row_tiles = ceil_div(rows, tallest_tile(feed, format, strips.size));
    tiles_ += row_tiles * strips.pieces;
    for (const Split::Kind& tiles : Split::evenly(rows, row_tiles).kinds) {
      if (tiles.pieces == 0) continue;
      const std::int64_t most =
          max_fold(format.unit, static_cast<int>(tiles.size), static_cast<int>(strips.size));
      band.calls.push_back(
          {kernel_for(kernels, tiling, tiles.size, strips.size, std::min(fold, most)),
           {0, 0, tiles.first, tiles.end(), first, end},
           is_in_strips(feed) ? strips.size * format.unit.bytes : 0});
    }
  };
  for (Split::Kind strips : strips_.kinds) {
    const bool folds = tiling.folds && strips.pieces > 0 && strips.size > 1 &&
                       strips.end() == vectors && format.fold(columns) > 1;
    if (folds) --strips.pieces;
    add_band(strips, 1);
    if (folds) add_band({strips.end(), 1, strips.size}, format.fold(columns));
  }
}

void TileCover::run(Sweep& sweep, const Range& matrices) const {
  for (const Band& band : bands_) {
    const std::int64_t first = band.calls[0].range.column;
    const std::int64_t end = band.calls[0].range.column_end;
    for (std::int64_t column = first; column < end; column += band.columns_at_once) {
      for (const Call& call : band.calls) {
        if (call.packed_row != 0) sweep.b.row = call.packed_row;
        call.kernel(sweep, {matrices.begin, matrices.end, call.range.row, call.range.row_end,
                            column, std::min(column + band.columns_at_once, end)});
      }
    }
  }
}

}  // namespace batchmm::cpu
