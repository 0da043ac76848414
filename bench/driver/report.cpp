#include "driver/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <variant>

#include "cases/csv.hpp"
#include "cases/geometric_mean.hpp"

namespace batchmm::bench {
namespace {

constexpr int kStrategyWidth = 20;  // "iter_batch_broadcast"
constexpr int kTitleWidth = 22;     // "all but f16 and tiny"

/// Right-aligned in a column that is wide enough for its title, and for "12345.6".
std::string cell(std::string_view text, std::string_view title) {
  return fmt::format(" {:>{}}", text, std::max<std::size_t>(title.size(), 8));
}

std::string ratio_cell(const Ratio& ratio, std::optional<double> value) {
  return cell(value ? fmt::format("{:.{}f}", *value, ratio.percent ? 0 : 2) : "-", ratio.name);
}

std::string microseconds(const Timing& timing) {
  const double value = timing.seconds * 1e6;
  switch (timing.status) {
    case Status::timed: return fmt::format("{:.{}f}", value, value < 10 ? 3 : 1);
    case Status::wrong: return "wrong";
    case Status::crashed: return "crashed";
    default: return "-";
  }
}

std::string info_field(std::string_view name) {
  for (const Field& field : info()) {
    if (field.name == name) return std::get<std::string>(field.value);
  }
  return "unknown";
}

}  // namespace

std::string label_of(const cases::Case& problem) {
  return fmt::format("{} {} {}", problem.family, problem.name, name(problem.dtype));
}

Report::Report(const std::vector<Contender>& roster, const std::vector<Entry>& entries)
    : roster_(roster), comparison_(roster) {
  for (const Entry& entry : entries) {
    label_width_ = std::max(label_width_, label_of(entry.problem).size());
  }
}

std::string Report::ratio_titles() const {
  std::string titles;
  for (const Ratio& ratio : comparison_.ratios) titles += cell(ratio.name, ratio.name);
  return titles;
}

void Report::print_header(int threads, const std::vector<Greeting>& greetings) const {
  fmt::print("CPU: {}; batchmm's instruction set: {}; threads: {}\n", info_field("cpu"),
             info_field("isa"), threads);
  for (std::size_t place = 0; place < roster_.size(); ++place) {
    fmt::print("  {} {}, on {}\n", roster_[place].name, greetings[place].version,
               greetings[place].openmp);
  }
  fmt::print("\nMicroseconds ('-' is unsupported)");
  if (!comparison_.ratios.empty()) fmt::print(" | time over {}'s", comparison_.baseline->name);
  fmt::print("\n{:{}}", "case", label_width_);
  if (comparison_.batchmm) fmt::print("  {:{}}", "strategy", kStrategyWidth);
  for (const Contender& contender : roster_) fmt::print("{}", cell(contender.name, contender.name));
  fmt::print(" |{}\n", ratio_titles());
}

void Report::print_row(const Result& result) const {
  fmt::print("{:{}}", label_of(result.entry.problem), label_width_);
  if (comparison_.batchmm) {
    const Timing& timing = result.timings[*comparison_.batchmm];
    fmt::print("  {:{}}", timing.status == Status::timed ? timing.detail : "-", kStrategyWidth);
  }
  for (std::size_t place = 0; place < roster_.size(); ++place) {
    fmt::print("{}", cell(microseconds(result.timings[place]), roster_[place].name));
  }
  fmt::print(" |");
  for (const Ratio& ratio : comparison_.ratios)
    fmt::print("{}", ratio_cell(ratio, ratio.of(result)));
  fmt::print("\n");
  std::fflush(stdout);
}

void Report::print_summary(const std::vector<Result>& results) const {
  if (!comparison_.ratios.empty()) {
    fmt::print(
        "\nTime over {}'s: geometric means of the cases that both can do, families without f16\n",
        comparison_.baseline->name);
    fmt::print("{:{}} cases{}\n", "", kTitleWidth, ratio_titles());
    const auto is_f16 = [](const cases::Case& problem) { return problem.dtype == DType::f16; };
    std::vector<std::string> families;
    for (const Result& result : results) {
      const std::string& family = result.entry.problem.family;
      if (family.empty() || std::ranges::count(families, family) > 0) continue;
      families.push_back(family);
      print_means(family, results, [&](const auto& x) { return !is_f16(x) && x.family == family; });
    }
    print_means("all but f16", results, std::not_fn(is_f16));
    print_means("all but f16 and tiny", results,
                [&](const auto& x) { return !is_f16(x) && x.family != "tiny"; });
    // Peers have little fast code for f16, which would flatter every other line.
    print_means("f16", results, is_f16);
    print_means("all", results, [](const auto&) { return true; });
  }
  if (comparison_.batchmm) print_f16_cost(results);
}

void Report::print_means(const std::string& title, const std::vector<Result>& results,
                         const Filter& filter) const {
  std::vector<Result> chosen = results;
  std::erase_if(chosen, [&](const Result& result) { return !filter(result.entry.problem); });
  if (chosen.empty()) return;
  fmt::print("{:{}} {:5}", title, kTitleWidth, chosen.size());
  for (const Ratio& ratio : comparison_.ratios) {
    std::vector<double> values;
    for (const Result& result : chosen) {
      if (const auto value = ratio.of(result)) values.push_back(*value);
    }
    fmt::print("{}", ratio_cell(ratio, cases::geometric_mean(values)));
  }
  fmt::print("\n");
}

void Report::print_f16_cost(const std::vector<Result>& results) const {
  std::vector<double> costs;
  std::vector<std::string> labels;
  for (const Result& half : results) {
    const auto single = std::ranges::find_if(results, [&](const Result& other) {
      return other.entry.line == half.entry.line && other.entry.problem.dtype == DType::f32;
    });
    if (half.entry.problem.dtype != DType::f16 || single == results.end()) continue;
    const auto half_seconds = comparison_.baseline->seconds(half);
    const auto single_seconds = comparison_.baseline->seconds(*single);
    if (!half_seconds || !single_seconds) continue;
    costs.push_back(*half_seconds / *single_seconds);
    labels.push_back(label_of(half.entry.problem));
  }
  if (costs.empty()) return;
  const auto worst = std::ranges::max_element(costs);
  fmt::print("\n{}'s f16 time over its f32 time, {} cases: mean {:.2f}, worst {:.2f} ({})\n",
             comparison_.baseline->name, costs.size(), *cases::geometric_mean(costs), *worst,
             labels[worst - costs.begin()]);
}

void write_csv(std::ostream& out, const std::vector<Contender>& roster,
               const std::vector<Result>& results) {
  const Comparison comparison(roster);
  out << "family,name,dtype";
  for (const Contender& contender : roster) out << fmt::format(",{0}_us,{0}_way", contender.name);
  for (const Ratio& ratio : comparison.ratios) {
    out << fmt::format(",{}/{}", ratio.top.name, ratio.bottom.name) << (ratio.percent ? " %" : "");
  }
  out << '\n';
  for (const Result& result : results) {
    const cases::Case& problem = result.entry.problem;
    out << cases::csv_cell(problem.family) << ',' << cases::csv_cell(problem.name) << ','
        << name(problem.dtype);
    for (const Timing& timing : result.timings) {
      out << ',' << microseconds(timing) << ',' << cases::csv_cell(timing.detail);
    }
    for (const Ratio& ratio : comparison.ratios) {
      const auto value = ratio.of(result);
      out << ',' << (value ? fmt::format("{:.3f}", *value) : "-");
    }
    out << '\n';
  }
}

}  // namespace batchmm::bench
