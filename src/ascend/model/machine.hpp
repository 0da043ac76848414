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
  /// For accesses that have just been made: no result may have got anything unwritten.
  void check_results(const Origin& origin, std::span<const Access> accesses);

  const Chip chip;
  const DeviceOptions options;
  const Costs costs;
  GlobalMemory memory;
  Symptom symptom;
  RaceChecker races{symptom};
  std::int64_t calls = 0;
};

}  // namespace batchmm::ascend::model
