#pragma once

#include <optional>

#include "ascend/chips/chip.hpp"
#include "ascend/operation.hpp"
#include "ascend/overrides.hpp"
#include "plan/walk.hpp"

namespace batchmm::ascend {

/// The plan that CANN's BatchMatMulV3 makes, or one that differs from it as the caller asked.
struct Plan {
  /// Throws Error if the chip does not accept the problem, a forced strategy cannot do it, or no
  /// tiling with these overrides fits.
  Plan(const Problem& problem, const AscendOptions& options, Chip described,
       std::optional<Strategy> forced, const Overrides& overrides = {});

  [[nodiscard]] bool uses_cube() const {
    return choice.strategy != Strategy::k_zero && choice.strategy != Strategy::to_mul;
  }
  [[nodiscard]] bool is_canns() const { return !choice.forced && overrides.empty(); }
  [[nodiscard]] bool has_tiles() const { return tiling.m_l1.has_value(); }
  [[nodiscard]] bool is_merged() const { return tiling.key.batch_mode == BatchMode::merged; }
  /// The cores that work is dealt to: all that the chip has of the kind in use, unless that was
  /// set.
  [[nodiscard]] std::int64_t dealt_cores() const {
    return overrides.cores.value_or(uses_cube() ? chip.cube_cores : chip.vector_cores);
  }

  Chip chip;
  Operation operation;
  Choice choice;
  Overrides overrides;
  Tiling tiling;
};

}  // namespace batchmm::ascend
