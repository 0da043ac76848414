#include "table_command.hpp"

#include <unistd.h>

#include <algorithm>

#include "cases/table.hpp"
#include "console.hpp"
#include "profile_report.hpp"
#include "report.hpp"
#include "table_printer.hpp"

namespace batchmm::cli {
namespace {

using cases::about;
using cases::reject;

constexpr const char* kProfiledTarget = "950pr";

bool is_known_header(const cases::Header& header) {
  return cases::names_shapes(header) || profile::names_operators(header);
}

TablePrinter::Form form_of(const Arguments& arguments) {
  using enum TablePrinter::Form;
  if (arguments.json) return json;
  return arguments.columns || isatty(STDOUT_FILENO) != 0 ? columns : csv;
}

class TableCommand {
 public:
  TableCommand(const Arguments& arguments, const char* default_target)
      : arguments_(arguments),
        target_(arguments.target.value_or(default_target), arguments.threads) {}

  Status solve_shapes(const cases::Sheet& sheet) {
    if (runs_) target_.require_runs();
    cases::for_each_row(sheet, arguments_.defaults, [&](const cases::Row& row) {
      if (!row.error.empty()) complain(row.line, row.error);
      for (const cases::Case& problem : row.cases) {
        report(row.line, [&] { return solve(row.line, problem); });
      }
    });
    printer_.flush();
    return status_;
  }

  Status plan_profile(const cases::Sheet& sheet) {
    const profile::Profile profile = about(path_, [&] {
      if (runs_) reject("a profiler's table is only planned; use 'batchmm plan'");
      return profile::read_profile(sheet, arguments_.defaults,
                                   [&](int line, auto cause) { complain(line, cause); });
    });
    for (const profile::Group& group : profile.groups) {
      report(group.line, [&] { return group_record(group, target_); });
    }
    printer_.flush();
    const auto is_timed = [](const profile::Group& group) { return group.timed_calls > 0; };
    if (!profile.groups.empty() && std::ranges::none_of(profile.groups, is_timed)) {
      print_error(
          fmt::format("{}: no call has a Duration(us), so the plans are not ranked", path_));
    }
    if (!profile.skipped.empty()) {
      print_error(fmt::format("{}: {}", path_, describe_skipped(profile)));
    }
    return status_;
  }

 private:
  /// Prints the record that `make` gives, or the Error that it throws.
  template <class Make>
  void report(int line, Make make) {
    Record record;
    try {
      record = make();
    } catch (const Error& error) {
      return complain(line, error.what());
    }
    if (!printer_.fits(record)) {
      return complain(line, "its target has other fields than the first row's; give --json");
    }
    printer_.add(record);
    if (runs_) printer_.flush();
  }

  Record solve(int line, const cases::Case& problem) {
    if (runs_) target_.require_runs(problem.chip);
    Job job = job_of(problem);
    const Plan plan = plan_of(job, target_);
    Record record = runs_ ? run(line, job, plan) : plan_record(job, plan);
    record.insert(record.begin(),
                  {{"line", line}, {"family", problem.family}, {"name", problem.name}});
    return record;
  }

  Record run(int line, Job& job, const Plan& plan) {
    const RunResult result = run_job(job, plan, arguments_);
    if (!result.check.passed()) {
      complain(line, "the check failed: " + result.check.failure, Status::check_failed);
    }
    return run_record(job, plan, result);
  }

  void complain(int line, std::string_view cause, Status status = Status::bad_input) {
    printer_.flush();
    // A row that is bad for each of its dtypes is named once.
    std::string message = fmt::format("{}, line {}: {}", path_, line, cause);
    if (message != last_complaint_) print_error(message);
    last_complaint_ = std::move(message);
    status_ = std::max(status_, status);
  }

  const Arguments& arguments_;
  const Target target_;
  const std::string& path_ = *arguments_.table;
  const bool runs_ = arguments_.command == Command::run;
  TablePrinter printer_{form_of(arguments_)};
  std::string last_complaint_;
  Status status_ = Status::done;
};

}  // namespace

Status execute_table(const Arguments& arguments) {
  const std::string& path = *arguments.table;
  const std::string text = about(path, [&] { return cases::read_table_text(path); });
  const cases::Sheet sheet = about(path, [&] {
    return cases::find_sheet(text, is_known_header,
                             "the columns a and b, or a profiler's Type and Input Shapes");
  });
  if (cases::names_shapes(sheet.header)) return TableCommand(arguments, "cpu").solve_shapes(sheet);
  return TableCommand(arguments, kProfiledTarget).plan_profile(sheet);
}

}  // namespace batchmm::cli
