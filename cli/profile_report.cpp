#include "profile_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "job.hpp"
#include "report.hpp"

namespace batchmm::cli {
namespace {

using Value = decltype(Field::value);

std::string_view transposes_of(const cases::Case& problem) {
  if (problem.trans_a) return problem.trans_b ? "trans_a and trans_b" : "trans_a";
  return problem.trans_b ? "trans_b" : "no transpose";
}

/// To the profiler's nanosecond, which hides the rounding of a long sum.
Value time_over(const profile::Group& group, std::int64_t divisor) {
  if (group.timed_calls == 0) return {};
  return std::round(group.total_us / static_cast<double>(divisor) * 1e3) / 1e3;
}

Value block_dim(const profile::Group& group) {
  if (group.block_dims.empty()) return {};
  if (group.block_dims.size() == 1) return *group.block_dims.begin();
  return fmt::format("{}", fmt::join(group.block_dims, " "));
}

}  // namespace

Record group_record(const profile::Group& group, const Target& target) {
  Record record;
  std::exception_ptr refusal;
  std::set<Strategy> strategies;
  std::vector<std::string> alternatives;
  for (const cases::Case& reading : group.readings) {
    try {
      Job job = job_of(reading);
      job.layouts.bias = group.call.bias;
      const Plan plan = plan_of(job, target);
      strategies.insert(plan.strategy());
      if (record.empty()) {
        record = plan_record(job, plan);
      } else {
        alternatives.push_back(
            fmt::format("{}: {}", transposes_of(reading), name(plan.strategy())));
      }
    } catch (const Error&) {
      if (!refusal) refusal = std::current_exception();
      alternatives.push_back(fmt::format("{}: refused", transposes_of(reading)));
    }
  }
  if (record.empty()) std::rethrow_exception(refusal);

  record.insert(record.begin(),
                {{"line", group.line},
                 {"name", group.name},
                 {"calls", group.calls},
                 {"total_us", time_over(group, 1)},
                 {"mean_us", time_over(group, group.timed_calls)},
                 {"transposes", alternatives.empty() ? "inferred" : "ambiguous"},
                 {"alternatives", fmt::format("{}", fmt::join(alternatives, "; "))},
                 {"alternatives_change_strategy", std::int64_t{strategies.size() > 1}}});
  record.insert(std::ranges::find(record, "cores", &Field::name), {"block_dim", block_dim(group)});
  return record;
}

std::string describe_skipped(const profile::Profile& profile) {
  using Count = std::pair<std::string, std::int64_t>;
  std::vector<Count> counts(profile.skipped.begin(), profile.skipped.end());
  std::ranges::stable_sort(counts, std::greater(), &Count::second);
  std::int64_t total = 0;
  std::vector<std::string> parts;
  for (const auto& [type, rows] : counts) {
    total += rows;
    parts.push_back(fmt::format("{} {}", rows, type));
  }
  return fmt::format("skipped {} {} other than BatchMatMulV3: {}", total,
                     total == 1 ? "operator" : "operators", fmt::join(parts, ", "));
}

}  // namespace batchmm::cli
