// The model of one chip: what lasts from launch to launch.
#pragma once

#include "ascend/model/global_memory.hpp"
#include "ascend/model/races.hpp"

namespace batchmm::ascend::model {

struct Machine {
  /// Throws Error for a chip whose arithmetic is not known.
  Machine(Chip described, const DeviceOptions& options, const Costs& costs = {});

  /// As Device::launch().
  LaunchReport launch(std::string name, KernelKind kind, int blocks,
                      const std::function<void()>& kernel);

  const Chip chip;
  const DeviceOptions options;
  const Costs costs;
  GlobalMemory memory;
  RaceChecker races;
};

}  // namespace batchmm::ascend::model
