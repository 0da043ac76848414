#include "table_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cases/fields.hpp"
#include "cases/geometric_mean.hpp"
#include "comparison.hpp"

namespace batchmm::cli {
namespace {

using cases::number_in;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::string rows(std::size_t count) {
  return fmt::format("{} {}", count, count == 1 ? "row" : "rows");
}

}  // namespace

void TableSummary::add(const Record& record) {
  add_errors(record);
  if (number_in(record, "cores_differ") == 1) ++other_cores_;
  // An empty product takes no time, and has no gain.
  const double gain = number_in(record, "gain").value_or(0);
  if (gain > 0) gains_.push_back(gain);
  if (const auto headroom = number_in(record, "headroom")) headrooms_.push_back(*headroom);
}

void TableSummary::add_errors(const Record& record) {
  // The plan that is shown may then not be the one that was measured.
  const bool ambiguous = cases::text_in(record, "transposes") == "ambiguous";
  bool measured = false;
  for (std::size_t i = 0; i < errors_.size(); ++i) {
    const ComparisonFields fields(profiler::kTimes[i], is_tuned(record));
    const std::optional<double> error = number_in(record, fields.error);
    measured |= error.has_value();
    if (error && !ambiguous) errors_[i].push_back(std::abs(*error));
  }
  if (measured && ambiguous) ++ambiguous_;
}

std::vector<std::string> TableSummary::lines() const {
  std::vector<std::string> medians;
  for (std::size_t i = 0; i < errors_.size(); ++i) {
    if (errors_[i].empty()) continue;
    medians.push_back(fmt::format("{} {:.1f}% ({})", profiler::kTimes[i], 100 * median(errors_[i]),
                                  rows(errors_[i].size())));
  }
  std::vector<std::string> lines;
  if (!medians.empty()) {
    lines.push_back(fmt::format("median absolute error of the {}predictions: {}",
                                gains_.empty() ? "" : "untuned ", fmt::join(medians, ", ")));
  }
  if (ambiguous_ > 0) {
    lines.push_back(
        fmt::format("the median errors leave out {} with ambiguous transposes", rows(ambiguous_)));
  }
  if (other_cores_ > 0) {
    lines.push_back(fmt::format(
        "{} ran on another number of cores than planned, perhaps on another chip (see --target)",
        rows(other_cores_)));
  }
  if (!gains_.empty()) {
    const std::string headroom =
        headrooms_.empty()
            ? ""
            : fmt::format("; of the roofline's headroom: {:.2f}x ({})",
                          *cases::geometric_mean(headrooms_), rows(headrooms_.size()));
    lines.push_back(fmt::format("geometric mean of the predicted gain: {:.2f}x ({}){}",
                                *cases::geometric_mean(gains_), rows(gains_.size()), headroom));
  }
  return lines;
}

}  // namespace batchmm::cli
