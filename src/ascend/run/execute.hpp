#pragma once

#include "ascend/plan.hpp"

namespace batchmm::ascend {

/// Runs the plan's kernels on the device model, or on a card if its options ask for that.
void execute(const Problem& problem, const Plan& plan, const Addresses& data);

}  // namespace batchmm::ascend
