#include "run.hpp"

#include <algorithm>
#include <utility>

#include "console.hpp"
#include "operands.hpp"

namespace batchmm::cli {
namespace {

constexpr int kGpuRuns = 20;
// Rates divide by the time, and an empty product takes none.
constexpr double kLeastSeconds = 1e-9;

}  // namespace

RunResult run_job(Job& job, const Plan& plan, const Arguments& arguments) {
  std::optional<Progress> progress("loading the operands...");
  Operands operands = load_operands(job, arguments.seed);
  Options options = cases::options_of(job.problem, job.layouts);
  EpilogueData epilogue;
  if (operands.addend) epilogue.addend = options.addend->data = operands.addend->data();
  if (operands.bias) epilogue.bias = options.bias->data = operands.bias->data();

  const cases::Summation summation = cases::summation_of(plan);
  const bool ascend = std::holds_alternative<cases::AscendArithmetic>(summation);
  const void* a = operands.a.data();
  const void* b = operands.b_nz ? operands.b_nz->data() : operands.b.data();
  void* c = operands.c.data();
  progress.emplace("multiplying...");
  Timing timing;
  if (std::holds_alternative<cases::GpuArithmetic>(summation)) {
    // The first run loads the kernels, so one more is the least that can be timed.
    const int runs = std::max(arguments.repeat.value_or(kGpuRuns), 1);
    timing = {std::max(plan.time_on_gpu(runs, a, b, c, epilogue), kLeastSeconds), runs, true};
  } else {
    // Warm runs would time the device model, which says nothing of the chip.
    timing = measure([&] { plan.run(a, b, c, epilogue); },
                     ascend ? arguments.repeat.value_or(0) : arguments.repeat);
  }
  cases::Check check = cases::check_result(operands.a.view(), operands.b.view(), operands.c.view(),
                                           options, arguments.seed, summation);
  return {std::move(operands.c), timing, std::move(check),
          ascend ? std::optional(plan.profile().kernel_us()) : std::nullopt};
}

}  // namespace batchmm::cli
