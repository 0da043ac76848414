// A plan's time in closed form, from the device model's costs. It is good enough to rank plans.
#pragma once

#include "ascend/plan.hpp"

namespace batchmm::ascend {

struct Estimate {
  double us;
  /// The work of simulating the plan, in calls or their like. Searches are limited by this and not
  /// by a clock, so that they repeat.
  double effort;
};

/// The model refuses more: some minutes of timing alone. 49152 cubed in 16 bits is within it.
inline constexpr double kMostEffort = 4e9;

Estimate estimate(const Plan& plan);

}  // namespace batchmm::ascend
