#include "report.hpp"

#include <fmt/core.h>

#include "cases/fields.hpp"
#include "units.hpp"

namespace batchmm::cli {
namespace {

using cases::append;

double gflops(const cases::Layouts& layouts, const Timing& timing) {
  double operations = 2.0 * static_cast<double>(layouts.a.shape.from_end(1));
  for (const std::int64_t extent : product_shape(layouts.a.shape, layouts.b.shape)) {
    if (extent == 0 || operations == 0) return 0;
    operations *= static_cast<double>(extent);
  }
  return rounded(operations / timing.seconds / 1e9);
}

/// Counts each operand once, however often the strategy reads it.
double gb_per_s(const Job& job, const Timing& timing) {
  const cases::Layouts& layouts = job.layouts;
  if (layouts.c.size() == 0) return 0;
  double bytes = bytes_of(layouts.a) + bytes_of(layouts.b) + bytes_of(layouts.c);
  if (job.problem.beta != 0) bytes += bytes_of(*layouts.addend);
  if (layouts.bias) bytes += bytes_of(*layouts.bias);
  return rounded(bytes / timing.seconds / 1e9);
}

std::string describe(const Layout& layout) {
  return fmt::format("{} {}", to_string(layout.shape), name(layout.dtype));
}

std::string describe(const Timing& timing) {
  const std::string time = format_seconds(timing.seconds);
  if (timing.on_gpu)
    return fmt::format("{} (the GPU's mean over {} warm, without copies)", time, timing.warm_runs);
  if (timing.warm_runs == 0) return fmt::format("{} (one cold run)", time);
  if (timing.warm_runs == 1) return fmt::format("{} (one warm run)", time);
  return fmt::format("{} (median of {} warm runs)", time, timing.warm_runs);
}

std::string describe(const cases::Check& check, const Layout& c) {
  return fmt::format("{} on {} of {} elements (largest error {:.2g} of its bound)",
                     check.passed() ? "passed" : "FAILED", check.checked, c.size(),
                     check.max_error_ratio);
}

/// Appends the fields with no more digits than they deserve.
void append_predictions(Record& record, Record predictions) {
  for (Field& field : predictions) {
    if (auto* number = std::get_if<double>(&field.value)) {
      *number = field.name.ends_with("_us") ? rounded_us(*number) : rounded(*number);
    }
    record.push_back(std::move(field));
  }
}

Field first_launch(const Job& job) {
  return {"first_launch", std::int64_t{job.problem.ascend.first_launch}};
}

/// What a table's column `force` must say, beside `set`, to give this plan again.
cases::Value forced_strategy(const Job& job, const Planned& planned) {
  const auto time = [&](const char* field) {
    return cases::number_in(planned.tuning->record(), field);
  };
  const bool improved = planned.tuning && time("tuned_us") < time("untuned_us");
  if (!improved && !job.problem.strategy) return {};
  return std::string(name(planned.plan().strategy()));
}

Record own_record(const Job& job, const Planned& planned) {
  Record record = planned.plan().record();
  record.push_back({"c", to_string(job.layouts.c.shape)});
  record.push_back({"interleaved", std::int64_t{job.problem.interleaved}});
  record.push_back({"force", forced_strategy(job, planned)});
  return record;
}

Record with_tuning(Record record, const Planned& planned) {
  if (planned.tuning) append_predictions(record, planned.tuning->record());
  return record;
}

Record timing_fields(const Job& job, const RunResult& result) {
  const Timing& timing = result.timing;
  if (!result.predicted_us) {
    return {{"time_us", rounded(timing.seconds * 1e6)},
            {"warm_runs", timing.warm_runs},
            {"gflops", gflops(job.layouts, timing)},
            {"gb_per_s", gb_per_s(job, timing)}};
  }
  return {{"predicted_kernel_us", rounded_us(*result.predicted_us)},
          first_launch(job),
          {"ran_on", job.problem.ascend.on_card ? "card" : "model"},
          {"host_seconds", rounded(timing.seconds)},
          {"warm_runs", timing.warm_runs}};
}

Record timing_lines(const Job& job, const Plan& plan, const RunResult& result) {
  const std::string time = describe(result.timing);
  if (!result.predicted_us) {
    return {result.timing.on_gpu ? *cases::find_field(plan.record(), "gpu")
                                 : Field{"threads", plan.threads()},
            {"time", time},
            {"rate", fmt::format("{} GFLOP/s, {} GB/s", gflops(job.layouts, result.timing),
                                 gb_per_s(job, result.timing))}};
  }
  const AscendOptions& ascend = job.problem.ascend;
  return {{"cores", plan.threads()},
          {"kernel", fmt::format("a predicted {:.3f} us on the {}{}", *result.predicted_us,
                                 cases::text_in(plan.record(), "chip"),
                                 ascend.first_launch ? ", at its first launch" : "")},
          ascend.on_card
              ? Field{"card",
                      fmt::format("took {} with set-up and copies; not the kernel's time", time)}
              : Field{"model", fmt::format("took {} on this machine; not the chip's time", time)}};
}

}  // namespace

Record plan_record(const Job& job, const Planned& planned) {
  Record record = own_record(job, planned);
  if (planned.tuning) append(record, {{"times", "predicted"}, first_launch(job)});
  return with_tuning(std::move(record), planned);
}

Record profile_record(const Job& job, const Planned& planned, const Profile& profile) {
  Record record = own_record(job, planned);
  append_predictions(record, profile.record());
  return with_tuning(std::move(record), planned);
}

Record run_record(const Job& job, const Planned& planned, const RunResult& result) {
  Record record = own_record(job, planned);
  append(record, timing_fields(job, result));
  append(record, {{"check", result.check.passed() ? "passed" : "failed"},
                  {"checked", result.check.checked},
                  {"max_error_ratio", rounded(result.check.max_error_ratio)}});
  return with_tuning(std::move(record), planned);
}

Record run_summary(const Job& job, const Plan& plan, const RunResult& result) {
  const cases::Layouts& layouts = job.layouts;
  Record lines{{"product", fmt::format("{} @ {} -> {}", describe(layouts.a), describe(layouts.b),
                                       describe(layouts.c))},
               {"strategy", std::string(name(plan.strategy()))}};
  append(lines, timing_lines(job, plan, result));
  lines.push_back({"check", describe(result.check, layouts.c)});
  return lines;
}

}  // namespace batchmm::cli
