// The published timings of real chips, each with the plan that reproduces its kernel.
#pragma once

#include <algorithm>
#include <cmath>

#include "ascend/run/on_model.hpp"
#include "report/launches.hpp"
#include "support/table.hpp"

namespace batchmm::test {

struct Published {
  explicit Published(const Row& row)
      : row(row), problem(problem_of(row)), plan(plan_of(row, problem)) {}

  /// Empty if it was not published.
  [[nodiscard]] std::optional<double> measured(const std::string& field) const {
    const std::string& cell = row.at("measured_" + field);
    return cell.empty() ? std::nullopt : std::optional(std::stod(cell));
  }
  [[nodiscard]] Record predict(const ascend::model::Costs& costs = {}) const {
    return report::record(simulate(problem, plan, false, costs));
  }

  Row row;
  Problem problem;
  ascend::Plan plan;

 private:
  static Problem problem_of(const Row& row) {
    return case_of(row).apply(
        [&](const Layout& a, const Layout& b, const Layout& c, const Options& options) {
          return Problem(a, b, Layout(parse_dtype(row.at("out_dtype")), c.shape), options);
        });
  }

  static ascend::Plan plan_of(const Row& row, const Problem& problem) {
    Record fields;
    for (const std::string& setting : split(row.at("set"), ' '))
      fields.push_back({split(setting, '=')[0], std::stod(split(setting, '=')[1])});
    return {problem,
            {.first_launch = row.at("first_launch") == "1"},
            *ascend::find_chip(row.at("chip")),
            parse_strategy(row.at("force")),
            ascend::Overrides(fields)};
  }
};

inline std::vector<Published> published_timings() {
  const std::vector<Row> rows = read_table("ascend-profiles.csv");
  return {rows.begin(), rows.end()};
}

inline double number_of(const Record& record, std::string_view name) {
  return std::get<double>(std::ranges::find(record, name, &Field::name)->value);
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace batchmm::test
