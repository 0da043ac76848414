// Reports on the device model's launches, whatever their kernels were.
#pragma once

#include <span>
#include <string>

#include "batchmm/ascend_model/launch_report.hpp"
#include "batchmm/record.hpp"

namespace batchmm::report {

using Launches = std::span<const ascend::model::LaunchReport>;

struct NamedLaunches {
  std::string name;
  Launches launches;
};

/// The table of pipe times, with a row for each entry.
std::string pipe_table(std::span<const NamedLaunches> rows);
/// That table for each launch, the traffic, L2's hit rate and the bottleneck.
std::string explain(Launches launches);
Record record(Launches launches);

/// The core that is busy for longest; the launch must have one.
const ascend::model::CoreReport& busiest_core(const ascend::model::LaunchReport& launch);

/// These two need the launches' spans.
std::string trace(Launches launches);
std::string svg(std::span<const NamedLaunches> rows);

}  // namespace batchmm::report
