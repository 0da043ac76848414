#pragma once

#include <array>
#include <string>
#include <vector>

#include "batchmm/record.hpp"
#include "profiler/times.hpp"

namespace batchmm::cli {

/// Sums up a table's results: how far predictions are from measurements, and what tuning gains.
class TableSummary {
 public:
  void add(const Record& record);
  /// None if no record had measurements or a tuning.
  [[nodiscard]] std::vector<std::string> lines() const;

 private:
  void add_errors(const Record& record);

  std::array<std::vector<double>, profiler::kTimes.size()> errors_;
  int ambiguous_ = 0;    ///< Measured rows that are left out of the errors.
  int other_cores_ = 0;  ///< Rows that were measured on other cores than the plan's.
  std::vector<double> gains_;
  std::vector<double> headrooms_;
};

}  // namespace batchmm::cli
