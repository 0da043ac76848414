#pragma once

#include <optional>

#include "ascend/chip.hpp"
#include "ascend/operation.hpp"
#include "ascend/tiling.hpp"
#include "plan/walk.hpp"

namespace batchmm::ascend {

/// The plan that CANN's BatchMatMulV3 makes.
struct Plan {
  /// Throws Error if the chip does not accept the problem, or a forced strategy cannot do it.
  Plan(const Problem& problem, const AscendOptions& options, Chip described,
       std::optional<Strategy> forced);

  [[nodiscard]] bool uses_cube() const {
    return choice.strategy != Strategy::k_zero && choice.strategy != Strategy::to_mul;
  }

  Chip chip;
  Operation operation;
  Choice choice;
  Tiling tiling;
};

}  // namespace batchmm::ascend
