#pragma once

#include "ascend/plan.hpp"

namespace batchmm::ascend {

/// Puts the plan's overrides into its tiling, lets the other fields follow, and shrinks those until
/// the buffers hold it. Throws Error, naming the buffer, if they cannot.
void retile(Plan& plan);

/// The plan whose kernel runs: this one, or if CANN's does not fit, the nearest that does.
Plan runnable(Plan plan);

}  // namespace batchmm::ascend
