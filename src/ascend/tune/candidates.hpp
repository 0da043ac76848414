// The tilings that a search tries, as overrides of CANN's.
#pragma once

#include <vector>

#include "ascend/plan.hpp"

namespace batchmm::ascend {

/// A broad grid over the main choice of `plan`'s strategy: its block, or its group.
std::vector<Overrides> grid(const Plan& plan);

/// `plan`'s overrides, each with one small change.
std::vector<Overrides> neighbours(const Plan& plan);

/// `plan`'s overrides, with the tiles of the last round cut among the cores that it leaves idle.
/// Empty if there are too few of those.
std::optional<Overrides> with_split_tail(const Plan& plan);

}  // namespace batchmm::ascend
