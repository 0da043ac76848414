// Which core takes which work in which round. The kernels follow this, and reports draw it.
#pragma once

#include "plan/indexing.hpp"

namespace batchmm::ascend {

struct DealtTile {
  std::int64_t batch;
  TilePosition tile;
  std::int64_t piece;  ///< Which slice of K, or piece of a split tile,
  bool is_split;       ///< if it is in the last round and so has `tail_pieces` of them.
};

/// Tiles are numbered batch by batch, and core i takes numbers i, i + cores, and so on.
struct TileDeal {
  std::int64_t cores, batches, row_tiles, column_tiles;
  std::int64_t window;       ///< The height of the sliding window; 0 to go row by row.
  std::int64_t tail_pieces;  ///< The cores that share each tile of the last round.

  [[nodiscard]] BATCHMM_HOST_DEVICE constexpr std::int64_t tiles() const {
    return batches * row_tiles * column_tiles;
  }
  [[nodiscard]] BATCHMM_HOST_DEVICE constexpr std::int64_t rounds() const {
    return ceil_div(tiles(), cores);
  }
  /// At work in the last round.
  [[nodiscard]] BATCHMM_HOST_DEVICE constexpr std::int64_t tail_cores() const {
    return (tiles() - (rounds() - 1) * cores) * tail_pieces;
  }
  [[nodiscard]] BATCHMM_HOST_DEVICE constexpr std::int64_t rounds_of(std::int64_t core) const {
    return core < tail_cores() ? rounds() : rounds() - 1;
  }

  /// For a round below rounds_of(core).
  [[nodiscard]] BATCHMM_HOST_DEVICE constexpr DealtTile at(std::int64_t round,
                                                           std::int64_t core) const {
    const bool last = round + 1 == rounds();
    const std::int64_t pieces = last ? tail_pieces : 1;
    const std::int64_t number = round * cores + core / pieces;
    const std::int64_t within = number % (row_tiles * column_tiles);
    return {number / (row_tiles * column_tiles),
            window > 0 ? window_order(within, row_tiles, column_tiles, window)
                       : TilePosition{within / column_tiles, within % column_tiles},
            core % pieces, last};
  }

  /// A tile's number.
  [[nodiscard]] constexpr std::int64_t number_of(std::int64_t batch,
                                                 const TilePosition& tile) const {
    return batch * row_tiles * column_tiles +
           (window > 0 ? window_index(tile, row_tiles, column_tiles, window)
                       : tile.row * column_tiles + tile.column);
  }
};

/// Groups of consecutive batches go to the cores in turn.
struct BatchDeal {
  std::int64_t cores, batches, group;
  std::int64_t run;  ///< No group crosses a multiple of this.
  /// The last round has groups of this size instead; with 0 it is spread evenly over all cores.
  /// Both need a single run.
  std::int64_t last_group;

  [[nodiscard]] BATCHMM_HOST_DEVICE constexpr std::int64_t rounds() const {
    return ceil_div(batches / run * ceil_div(run, group), cores);
  }

  /// Empty if the core is idle.
  [[nodiscard]] BATCHMM_HOST_DEVICE constexpr Range at(std::int64_t round,
                                                       std::int64_t core) const {
    const Range all{0, batches};
    if (last_group != group && round + 1 == rounds()) {
      const std::int64_t first = round * cores * group;
      if (last_group > 0) return all.part(first + core * last_group, last_group);
      const Range share = even_share(batches - first, cores, core);
      return {first + share.begin, first + share.end};
    }
    const std::int64_t number = round * cores + core;
    const std::int64_t groups = ceil_div(run, group);
    const std::int64_t first = number / groups * run;
    return all.part(first, run).part(first + number % groups * group, group);
  }
};

}  // namespace batchmm::ascend
