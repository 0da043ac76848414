// Which core takes which work in which round.
#pragma once

#include <cstdint>
#include <optional>

#include "ascend/kernels/dealing.hpp"
#include "ascend/plan.hpp"

namespace batchmm::ascend {

/// What a core is dealt at once, for a plan with tiles.
inline std::int64_t share_m(const Tiling& tiling) { return tiling.core_m.value_or(*tiling.m_l1); }
inline std::int64_t share_n(const Tiling& tiling) { return tiling.core_n.value_or(*tiling.n_l1); }
/// stream_k's slices of K.
std::int64_t slice_length(const Plan& plan);
/// The pieces into which a tile of the last round is really cut.
TilePosition tail_split(const Plan& plan);

TileDeal tile_deal(const Plan& plan);
/// For k_zero these are elements of C, not batches.
BatchDeal batch_deal(const Plan& plan);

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

  std::int64_t cores;  ///< As in Plan::dealt_cores().
  std::int64_t rounds = 1;
  std::int64_t tail_cores = 0;  ///< At work in the last round.
  /// An even share of the work over the busiest core's, with every tile counted as a whole one.
  double core_use = 1;
  std::int64_t row_tiles = 0;  ///< Of one matrix.
  std::int64_t column_tiles = 0;
  std::int64_t tail_pieces = 1;  ///< The cores that share each tile of the last round.
  std::int64_t group = 1;        ///< Without tiles: a core's batches in a full round.

 private:
  TileDeal tiles_{};
  BatchDeal batches_{};
};

}  // namespace batchmm::ascend
