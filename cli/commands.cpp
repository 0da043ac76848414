#include "commands.hpp"

#include "cases/reject.hpp"
#include "cases/text.hpp"
#include "console.hpp"
#include "job.hpp"
#include "output_file.hpp"
#include "render.hpp"
#include "report.hpp"
#include "run.hpp"
#include "table_command.hpp"

namespace batchmm::cli {
namespace {

using cases::about;

Status show(const Record& record, const Arguments& arguments) {
  print(arguments.json ? render_json(record) : render_list(record));
  return Status::done;
}

Status show_info(const Arguments& arguments) {
  const std::string target = cases::normalized(arguments.target.value_or("cpu"));
  return show(target == "cpu" ? info() : describe_chip(target), arguments);
}

Status plan_one(const Arguments& arguments, const Target& target) {
  const Job job = job_of(arguments);
  const Plan plan = plan_of(job, target);
  const std::string output_label = fmt::format("--svg ({})", arguments.svg.value_or(""));
  std::optional<OutputFile> output;
  std::string picture;
  if (arguments.svg) {
    picture = about("--svg", [&] { return plan.svg(); });
    about(output_label, [&] { output.emplace(*arguments.svg); });
  }
  print(arguments.json ? render_json(plan_record(job, plan)) : plan.explain(),
        output && output->is_stdout() ? stderr : stdout);
  if (output) about(output_label, [&] { output->write({std::as_bytes(std::span(picture))}); });
  return Status::done;
}

Status run_one(const Arguments& arguments, const Target& target) {
  target.require_runs();
  Job job = job_of(arguments);
  const Plan plan = plan_of(job, target);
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

}  // namespace

Status execute(const Arguments& arguments) {
  if (arguments.command == Command::info) return show_info(arguments);
  if (arguments.key) return show(decode_tiling_key(*arguments.key), arguments);
  if (arguments.table) return execute_table(arguments);
  const Target target(arguments.target.value_or("cpu"), arguments.threads);
  return arguments.command == Command::run ? run_one(arguments, target)
                                           : plan_one(arguments, target);
}

}  // namespace batchmm::cli
