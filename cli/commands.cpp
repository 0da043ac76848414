#include "commands.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "cases/reject.hpp"
#include "cases/table.hpp"
#include "console.hpp"
#include "job.hpp"
#include "output_file.hpp"
#include "render.hpp"
#include "report.hpp"
#include "run.hpp"

namespace batchmm::cli {
namespace {

using cases::about;

Status show_info(const Arguments& arguments) {
  print(arguments.json ? render_json(info()) : render_list(info()));
  return Status::done;
}

Status plan_one(const Arguments& arguments) {
  const Job job = job_of(arguments);
  const Plan plan = plan_of(job, arguments);
  print(arguments.json ? render_json(plan_record(job, plan)) : plan.explain());
  return Status::done;
}

Status run_one(const Arguments& arguments) {
  Job job = job_of(arguments);
  const Plan plan = plan_of(job, arguments);
  const std::string output_label = fmt::format("C ({})", arguments.output.value_or(""));
  std::optional<OutputFile> output;
  if (arguments.output) about(output_label, [&] { output.emplace(*arguments.output); });

  const RunResult result = run_job(job, plan, arguments);
  // The file comes last, so that it changes only when the command succeeds.
  print(arguments.json ? render_json(run_record(job, plan, result))
                       : render_list(run_summary(job, plan, result)),
        output && output->is_stdout() ? stderr : stdout);
  if (!result.check.passed()) {
    print_error("the check failed: " + result.check.failure);
    return Status::check_failed;
  }
  if (output) {
    const std::string header = format_npy_header(job.layouts.c.dtype, job.layouts.c.shape);
    about(output_label, [&] {
      output->write({std::as_bytes(std::span(header)), result.c.bytes()});
    });
  }
  return Status::done;
}

/// Plans or runs the rows of a table, printing each result as it comes.
class TableCommand {
 public:
  explicit TableCommand(const Arguments& arguments) : arguments_(arguments) {}

  Status execute() {
    require_target();
    for (const cases::Row& row : cases::read_table(*arguments_.table, arguments_.defaults)) {
      if (!row.error.empty()) complain(row, row.error, Status::bad_input);
      for (const cases::Case& problem : row.cases) {
        if (const auto record = solve(row, problem)) print_row(*record);
      }
    }
    return status_;
  }

 private:
  /// A target that is missing is one fault, not a fault of every row.
  void require_target() const {
    cases::Case trivial;
    trivial.a = trivial.b = {1, 1};
    plan_of(job_of(trivial), arguments_);
  }

  std::optional<Record> solve(const cases::Row& row, const cases::Case& problem) {
    try {
      Job job = job_of(problem);
      const Plan plan = plan_of(job, arguments_);
      Record record =
          arguments_.command == Command::run ? run(row, job, plan) : plan_record(job, plan);
      record.insert(record.begin(),
                    {{"line", row.line}, {"family", problem.family}, {"name", problem.name}});
      return record;
    } catch (const Error& error) {
      complain(row, error.what(), Status::bad_input);
      return std::nullopt;
    }
  }

  Record run(const cases::Row& row, Job& job, const Plan& plan) {
    const RunResult result = run_job(job, plan, arguments_);
    if (!result.check.passed()) {
      complain(row, "the check failed: " + result.check.failure, Status::check_failed);
    }
    return run_record(job, plan, result);
  }

  void print_row(const Record& record) {
    if (arguments_.json) return print(render_json(record));
    if (std::exchange(first_row_, false)) {
      print(aligned_ ? render_columns_header(record) : render_csv_header(record));
    }
    print(aligned_ ? render_columns_row(record) : render_csv_row(record));
  }

  void complain(const cases::Row& row, std::string_view cause, Status status) {
    // A row that is bad for each of its dtypes is named once.
    std::string message = fmt::format("{}, line {}: {}", *arguments_.table, row.line, cause);
    if (message != last_complaint_) print_error(message);
    last_complaint_ = std::move(message);
    status_ = std::max(status_, status);
  }

  const Arguments& arguments_;
  const bool aligned_ = arguments_.columns || isatty(STDOUT_FILENO) != 0;
  bool first_row_ = true;
  std::string last_complaint_;
  Status status_ = Status::done;
};

}  // namespace

Status execute(const Arguments& arguments) {
  if (arguments.command == Command::info) return show_info(arguments);
  if (arguments.table) return TableCommand(arguments).execute();
  return arguments.command == Command::run ? run_one(arguments) : plan_one(arguments);
}

}  // namespace batchmm::cli
