#pragma once

#include <cmath>
#include <optional>
#include <vector>

namespace batchmm::cases {

inline std::optional<double> geometric_mean(const std::vector<double>& values) {
  if (values.empty()) return std::nullopt;
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

}  // namespace batchmm::cases
