#include "commands.hpp"

#include "cases/optional_output.hpp"
#include "cases/text.hpp"
#include "console.hpp"
#include "job.hpp"
#include "render.hpp"
#include "report.hpp"
#include "run.hpp"
#include "table_command.hpp"

namespace batchmm::cli {
namespace {

Status show(const Record& record, const Arguments& arguments) {
  print(arguments.json ? render_json(record) : render_list(record));
  return Status::done;
}

Status show_info(const Arguments& arguments) {
  const std::string target = cases::normalized(arguments.target.value_or("cpu"));
  return show(target == "cpu"    ? info()
              : target == "cuda" ? describe_gpu()
                                 : describe_chip(target),
              arguments);
}

std::string tuning_text(const Planned& planned) {
  return planned.tuning ? planned.tuning->explain() + '\n' : "";
}

Status plan_one(const Arguments& arguments, const Target& target) {
  const Job job = job_of(arguments);
  const cases::OptionalOutput svg("--svg", arguments.svg);
  const Planned planned(job, target, arguments.tune);
  const std::string picture = svg.make([&] { return planned.plan().svg(); });
  print(arguments.json ? render_json(plan_record(job, planned))
                       : tuning_text(planned) + planned.plan().explain(),
        svg.takes_stdout() ? stderr : stdout);
  svg.write(picture);
  return Status::done;
}

Status profile_one(const Arguments& arguments, const Target& target) {
  const Job job = job_of(arguments);
  const cases::OptionalOutput svg("--svg", arguments.svg);
  const cases::OptionalOutput trace("--trace", arguments.trace);
  const Planned planned(job, target, arguments.tune);
  std::optional<Progress> progress("timing the kernels on the model...");
  const Profile profile = planned.plan().profile();
  const std::string picture = svg.make([&] { return profile.svg(); });
  const std::string timeline = trace.make([&] { return profile.trace(); });
  progress.reset();
  print(arguments.json ? render_json(profile_record(job, planned, profile))
                       : tuning_text(planned) + profile.explain(),
        svg.takes_stdout() || trace.takes_stdout() ? stderr : stdout);
  svg.write(picture);
  trace.write(timeline);
  return Status::done;
}

Status run_one(const Arguments& arguments, const Target& target) {
  Job job = job_of(arguments);
  const cases::OptionalOutput output("C", arguments.output);
  const Planned planned(job, target, arguments.tune);
  const RunResult result = run_job(job, planned.plan(), arguments);
  // The file comes last, so that it changes only when the command succeeds.
  print(arguments.json
            ? render_json(run_record(job, planned, result))
            : tuning_text(planned) + render_list(run_summary(job, planned.plan(), result)),
        output.takes_stdout() ? stderr : stdout);
  if (!result.check.passed()) {
    print_error("the check failed: " + result.check.failure);
    return Status::check_failed;
  }
  const std::string header = format_npy_header(job.layouts.c.dtype, job.layouts.c.shape);
  output.write({std::as_bytes(std::span(header)), result.c.bytes()});
  return Status::done;
}

}  // namespace

Status execute(const Arguments& arguments) {
  if (arguments.command == Command::info) return show_info(arguments);
  if (arguments.key) return show(decode_tiling_key(*arguments.key), arguments);
  if (arguments.table) return execute_table(arguments);
  const Target target(arguments.target.value_or(default_target(arguments)), arguments.threads);
  switch (arguments.command) {
    case Command::run: return run_one(arguments, target);
    case Command::profile: return profile_one(arguments, target);
    default: return plan_one(arguments, target);
  }
}

}  // namespace batchmm::cli
