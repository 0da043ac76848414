#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace batchmm::cli {

struct Timing {
  double seconds = 0;          ///< Of one run: the median of the warm ones, or else the first.
  std::int64_t warm_runs = 0;  ///< The timed runs after the first.
  bool on_gpu = false;         ///< Then it is their mean, on the GPU's clock.
};

/// Calls `work` once and then `repeat` more times; by default, as often as fits in a short while.
Timing measure(const std::function<void()>& work, std::optional<int> repeat);

}  // namespace batchmm::cli
