#include "profiler_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "cases/fields.hpp"
#include "comparison.hpp"
#include "job.hpp"
#include "report.hpp"
#include "units.hpp"

namespace batchmm::cli {
namespace {

using cases::Value;

std::string_view transposes_of(const cases::Case& problem) {
  if (problem.trans_a) return problem.trans_b ? "trans_a and trans_b" : "trans_a";
  return problem.trans_b ? "trans_b" : "no transpose";
}

Value time_over(const profiler::Total& total, std::int64_t divisor) {
  if (total.calls == 0) return {};
  return rounded_us(total.us / static_cast<double>(divisor));
}

Value block_dim(const profiler::Group& group) {
  if (group.block_dims.empty()) return {};
  if (group.block_dims.size() == 1) return *group.block_dims.begin();
  return fmt::format("{}", fmt::join(group.block_dims, " "));
}

Value cores_differ(const profiler::Group& group, const Plan& plan) {
  if (group.block_dims.empty()) return {};
  return std::int64_t{group.block_dims != std::set<std::int64_t>{plan.threads()}};
}

Record shown_record(const profiler::Group& group, const Job& job, const Target& target,
                    const Arguments& arguments) {
  const Planned planned(job, target, arguments.tune);
  if (arguments.command != Command::profile) return plan_record(job, planned);
  Record record = compared_profile_record(job, planned, group.means());
  record.push_back({"cores_differ", cores_differ(group, planned.given)});
  return record;
}

}  // namespace

Record group_record(const profiler::Group& group, const Target& target,
                    const Arguments& arguments) {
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
        record = shown_record(group, job, target, arguments);
        continue;
      }
      const std::string time = arguments.command == Command::profile
                                   ? fmt::format(", {:.3f} us", plan.profile().kernel_us())
                                   : "";
      alternatives.push_back(
          fmt::format("{}: {}{}", transposes_of(reading), name(plan.strategy()), time));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kernel_fault) throw;
      if (!refusal) refusal = std::current_exception();
      alternatives.push_back(fmt::format("{}: refused", transposes_of(reading)));
    }
  }
  if (record.empty()) std::rethrow_exception(refusal);

  record.insert(record.begin(),
                {{"line", group.line},
                 {"name", group.name},
                 {"calls", group.calls},
                 {"total_us", time_over(group.duration(), 1)},
                 {"mean_us", time_over(group.duration(), group.duration().calls)},
                 {"transposes", alternatives.empty() ? "inferred" : "ambiguous"},
                 {"alternatives", fmt::format("{}", fmt::join(alternatives, "; "))},
                 {"alternatives_change_strategy", std::int64_t{strategies.size() > 1}}});
  record.insert(std::ranges::find(record, "cores", &Field::name), {"block_dim", block_dim(group)});
  return record;
}

std::string describe_skipped(const profiler::Table& table) {
  using Count = std::pair<std::string, std::int64_t>;
  std::vector<Count> counts(table.skipped.begin(), table.skipped.end());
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
