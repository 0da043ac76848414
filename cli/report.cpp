#include "report.hpp"

#include <fmt/core.h>

#include "units.hpp"

namespace batchmm::cli {
namespace {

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
  if (timing.warm_runs == 0) return fmt::format("{} (one cold run)", time);
  if (timing.warm_runs == 1) return fmt::format("{} (one warm run)", time);
  return fmt::format("{} (median of {} warm runs)", time, timing.warm_runs);
}

std::string describe(const cases::Check& check, const Layout& c) {
  return fmt::format("{} on {} of {} elements (largest error {:.2g} of its bound)",
                     check.passed() ? "passed" : "FAILED", check.checked, c.size(),
                     check.max_error_ratio);
}

}  // namespace

Record plan_record(const Job& job, const Plan& plan) {
  Record record = plan.record();
  record.push_back({"c", to_string(job.layouts.c.shape)});
  record.push_back({"interleaved", std::int64_t{job.problem.interleaved}});
  return record;
}

Record run_record(const Job& job, const Plan& plan, const RunResult& result) {
  Record record = plan_record(job, plan);
  record.insert(record.end(), {{"time_us", rounded(result.timing.seconds * 1e6)},
                               {"warm_runs", result.timing.warm_runs},
                               {"gflops", gflops(job.layouts, result.timing)},
                               {"gb_per_s", gb_per_s(job, result.timing)},
                               {"check", result.check.passed() ? "passed" : "failed"},
                               {"checked", result.check.checked},
                               {"max_error_ratio", rounded(result.check.max_error_ratio)}});
  return record;
}

Record run_summary(const Job& job, const Plan& plan, const RunResult& result) {
  const cases::Layouts& layouts = job.layouts;
  return {{"product", fmt::format("{} @ {} -> {}", describe(layouts.a), describe(layouts.b),
                                  describe(layouts.c))},
          {"strategy", std::string(name(plan.strategy()))},
          {"threads", plan.threads()},
          {"time", describe(result.timing)},
          {"rate", fmt::format("{} GFLOP/s, {} GB/s", gflops(layouts, result.timing),
                               gb_per_s(job, result.timing))},
          {"check", describe(result.check, layouts.c)}};
}

}  // namespace batchmm::cli
