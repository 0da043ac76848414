#include "table_command.hpp"

#include <unistd.h>

#include <algorithm>

#include "cases/table.hpp"
#include "comparison.hpp"
#include "console.hpp"
#include "profiler_report.hpp"
#include "report.hpp"
#include "table_printer.hpp"
#include "table_summary.hpp"

namespace batchmm::cli {
namespace {

using cases::about;
using cases::reject;

bool is_known_header(const cases::Header& header) {
  return cases::names_shapes(header) || profiler::names_operators(header);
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
    const auto columns = profiler::TimeColumns::of_shapes(sheet.header);
    const bool compares = arguments_.command == Command::profile && columns.any();
    const auto visit = [&](const cases::Row& row, const cases::CsvRow& cells) {
      if (!row.error.empty()) complain(row.line, row.error);
      for (const cases::Case& problem : row.cases) {
        report(row.line, [&] {
          return solve(row.line, problem,
                       compares ? std::optional(columns.read(cells)) : std::nullopt);
        });
      }
    };
    cases::for_each_row(sheet, arguments_.defaults, visit);
    return finish();
  }

  Status solve_calls(const cases::Sheet& sheet) {
    const profiler::Table table = about(path_, [&] {
      if (arguments_.command == Command::run) {
        reject("a profiler's table is not run; use 'batchmm plan' or 'batchmm profile'");
      }
      return profiler::read_table(sheet, arguments_.defaults,
                                  [&](int line, auto cause) { complain(line, cause); });
    });
    for (const profiler::Group& group : table.groups) {
      report(group.line, [&] { return group_record(group, target_, arguments_); });
    }
    const auto is_timed = [](const profiler::Group& group) { return group.duration().calls > 0; };
    if (!table.groups.empty() && std::ranges::none_of(table.groups, is_timed)) {
      remark("no call has a Duration(us), so the plans are not ranked");
    }
    if (!table.skipped.empty()) remark(describe_skipped(table));
    return finish();
  }

 private:
  /// Prints the record that `make` gives, or the Error that it throws.
  template <class Make>
  void report(int line, Make make) {
    Record record;
    try {
      std::optional<Progress> progress;
      if (slow_) progress.emplace(fmt::format("line {}...", line));
      record = make();
    } catch (const Error& error) {
      return complain(line, error.what(), status_of(error));
    }
    if (!printer_.fits(record)) {
      return complain(line, "its target has other fields than the first row's; give --json");
    }
    printer_.add(record);
    if (!slow_) return;
    printer_.flush();
    summary_.add(record);
  }

  Record solve(int line, const cases::Case& problem,
               const std::optional<profiler::Times>& measured) {
    Job job = job_of(problem);
    const Planned planned(job, target_, arguments_.tune);
    Record record;
    if (measured) {
      record = compared_profile_record(job, planned, *measured);
    } else if (arguments_.command == Command::profile) {
      record = profile_record(job, planned, planned.plan().profile());
    } else {
      record =
          arguments_.command == Command::run ? run(line, job, planned) : plan_record(job, planned);
    }
    record.insert(record.begin(),
                  {{"line", line}, {"family", problem.family}, {"name", problem.name}});
    return record;
  }

  Record run(int line, Job& job, const Planned& planned) {
    const RunResult result = run_job(job, planned.plan(), arguments_);
    if (!result.check.passed()) {
      complain(line, "the check failed: " + result.check.failure, Status::check_failed);
    }
    return run_record(job, planned, result);
  }

  Status finish() {
    printer_.flush();
    for (const std::string& line : summary_.lines()) remark(line);
    return status_;
  }

  void remark(std::string_view text) {
    printer_.flush();
    print_error(fmt::format("{}: {}", path_, text));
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
  /// Only plain planning is so quick that printing each row at once would slow it.
  const bool slow_ = arguments_.command != Command::plan || arguments_.tune;
  TablePrinter printer_{form_of(arguments_)};
  TableSummary summary_;
  std::string last_complaint_;
  Status status_ = Status::done;
};

}  // namespace

Status execute_table(const Arguments& arguments) {
  const std::string& path = *arguments.table;
  std::string text;
  const cases::Sheet sheet = about(path, [&] {
    return cases::read_sheet(path, text, is_known_header,
                             "the columns a and b, or a profiler's Type and Input Shapes");
  });
  if (!cases::names_shapes(sheet.header)) {
    return TableCommand(arguments, kDefaultChip).solve_calls(sheet);
  }
  return TableCommand(arguments, default_target(arguments)).solve_shapes(sheet);
}

}  // namespace batchmm::cli
