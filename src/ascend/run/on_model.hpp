// Carries out a plan on the device model.
#pragma once

#include <vector>

#include "ascend/model/costs.hpp"
#include "ascend/plan.hpp"
#include "batchmm/ascend_model/launch_report.hpp"

namespace batchmm::ascend {

/// One report for each step.
using Timeline = std::vector<model::LaunchReport>;

/// With all of the model's checks.
void run_on_model(const Problem& problem, const Plan& plan, const Addresses& data);

/// Times only.
Timeline simulate(const Problem& problem, const Plan& plan, bool keeps_spans = false,
                  const model::Costs& costs = {});

double kernel_us(const Timeline& timeline);

}  // namespace batchmm::ascend
