// Which core takes which work in which round.
#pragma once

#include <cstdint>
#include <optional>

#include "ascend/plan.hpp"

namespace batchmm::ascend {

/// One core's work in one round.
struct Work {
  Range batches;
  TilePosition tile{};     ///< For the strategies that cut a matrix into tiles,
  std::int64_t piece = 0;  ///< and then which slice of K, or piece of a split tile.
};

struct Turn {
  std::int64_t round, core;
};

class Schedule {
 public:
  explicit Schedule(const Plan& plan);

  /// Empty if the core is idle.
  [[nodiscard]] std::optional<Work> work(std::int64_t round, std::int64_t core) const;

  /// The inverse, for tiles: a tile's place in the order of work, and the first core to take it.
  [[nodiscard]] std::int64_t order_of(std::int64_t batch, const TilePosition& tile) const;
  [[nodiscard]] Turn turn_of(std::int64_t order) const;

  [[nodiscard]] bool has_tiles() const { return row_tiles > 0; }

  std::int64_t cores;  ///< All that the chip has, of the kind that the strategy uses.
  std::int64_t rounds = 1;
  std::int64_t tail_cores = 0;  ///< At work in the last round.
  /// An even share of the work over the busiest core's, with every tile counted as a whole one.
  double core_use = 1;
  std::int64_t row_tiles = 0;  ///< Of one matrix.
  std::int64_t column_tiles = 0;
  std::int64_t tail_pieces = 1;  ///< The cores that share each tile of the last round.
  std::int64_t group = 1;        ///< Without tiles: a core's batches in a full round.

 private:
  void deal_tiles();
  void deal_batches();
  [[nodiscard]] Range batch_share(std::int64_t round, std::int64_t core) const;

  [[nodiscard]] std::int64_t window() const { return plan_.tiling.window.value_or(kWindowTiles); }

  const Plan& plan_;
};

}  // namespace batchmm::ascend
