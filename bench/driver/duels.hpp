// One interface against another, where the report's ratios hold all against one baseline.
#pragma once

#include <vector>

#include "driver/results.hpp"

namespace batchmm::bench {

/// Prints the duels whose two contenders both raced.
void print_duels(const std::vector<Contender>& roster, const std::vector<Result>& results);

}  // namespace batchmm::bench
