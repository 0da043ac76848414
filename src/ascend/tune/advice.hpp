// Stock CANN takes no tiling. These are the changes to a product that its users can make instead.
#pragma once

#include <string>
#include <vector>

#include "ascend/tune/search.hpp"

namespace batchmm::ascend {

struct Advice {
  std::string change;
  /// What CANN then chooses, and its time without that of the change itself. Empty for a product
  /// too large to simulate again.
  std::optional<Strategy> strategy;
  double us = 0;
};

struct StockOptions {
  StockOptions(const Problem& problem, const TimedPlan& given);

  double us = 0;               ///< Of CANN's own plan for the product as it is.
  std::vector<Advice> advice;  ///< The best first.
};

}  // namespace batchmm::ascend
