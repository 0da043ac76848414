#include "cpu/rules/blocking.hpp"

#include <algorithm>

namespace batchmm::cpu {
namespace {

// The strip width with which register tiles cover a block of C in the fewest cycles.
std::int64_t best_strip_vectors(const Context& context, std::int64_t rows, std::int64_t columns) {
  const std::int64_t vectors = ceil_div(columns, context.format.lanes);
  // Issue slots, at two a cycle, before a sum can take its next step.
  const double latency = context.format.dot ? 12 : 8;
  std::int64_t best = 1;
  double least = 0;
  for (int width = 1; width <= std::min<std::int64_t>(vectors, kMaxTileVectors); ++width) {
    if (width > kUsualTileVectors && max_tile_rows(context.format.unit, width) < rows) break;
    const auto strips = static_cast<double>(ceil_div(vectors, width));
    const auto row_tiles =
        static_cast<double>(ceil_div(rows, max_tile_rows(context.format.unit, width)));
    const double multiplies = static_cast<double>(rows) * vectors;
    const double loads = rows * strips + vectors * row_tiles;
    // Among widths that keep the multipliers equally busy, fewer loads win.
    const double slots = std::max({multiplies, loads, latency * strips * row_tiles}) + loads / 8;
    if (width == 1 || slots < least) {
      least = slots;
      best = width;
    }
  }
  return best;
}

}  // namespace

std::int64_t even_block(std::int64_t extent, std::int64_t limit, std::int64_t granule) {
  if (extent <= std::max(limit, granule)) return extent;
  const std::int64_t granules = ceil_div(extent, granule);
  const std::int64_t blocks = ceil_div(granules, std::max<std::int64_t>(limit / granule, 1));
  return ceil_div(granules, blocks) * granule;
}

std::int64_t tile_rows(const Context& context, const Tiling& tiling) {
  if (tiling.nest == Nest::merged) return tiling.vector_rows;
  if (tiling.nest != Nest::blocks) return 1;
  if (tiling.b_feed == Feed::transposed) return max_transposing_rows(context.format.unit);
  return max_tile_rows(context.format.unit, static_cast<int>(tiling.strip_vectors));
}

void set_blocks(const Context& context, Tiling& tiling, std::int64_t max_rows,
                std::int64_t max_columns) {
  tiling.strip_vectors =
      tiling.b_feed == Feed::prepacked
          ? context.format.prepacked_vectors()
          : best_strip_vectors(context, std::clamp<std::int64_t>(max_rows, 1, context.m),
                               std::min(context.n, max_columns));
  tiling.folds = context.folding_pays();
  tiling.m_block = even_block(context.m, max_rows, tile_rows(context, tiling));
  tiling.n_block = even_block(context.n, max_columns, tiling.strip_vectors * context.format.lanes);
}

std::int64_t streaming_lines(const Context& context, std::int64_t other_lines) {
  const std::int64_t sums = context.k > kSumBlock ? other_lines * context.format.word_bytes : 0;
  return context.block_budget() / std::max({context.chunk_line_bytes(), sums, kCacheLine});
}

}  // namespace batchmm::cpu
