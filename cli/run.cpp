#include "run.hpp"

#include <utility>

#include "operands.hpp"

namespace batchmm::cli {

RunResult run_job(Job& job, const Plan& plan, const Arguments& arguments) {
  Operands operands = load_operands(job, arguments.seed);
  Options options = cases::options_of(job.problem, job.layouts);
  EpilogueData epilogue;
  if (operands.addend) epilogue.addend = options.addend->data = operands.addend->data();
  if (operands.bias) epilogue.bias = options.bias->data = operands.bias->data();

  const auto ascend = cases::ascend_arithmetic_of(plan);
  const void* b = operands.b_nz ? operands.b_nz->data() : operands.b.data();
  // Warm runs would time the device model, which says nothing of the chip.
  const std::optional<int> repeat = ascend ? arguments.repeat.value_or(0) : arguments.repeat;
  const Timing timing =
      measure([&] { plan.run(operands.a.data(), b, operands.c.data(), epilogue); }, repeat);
  cases::Check check = cases::check_result(operands.a.view(), operands.b.view(), operands.c.view(),
                                           options, arguments.seed, ascend);
  return {std::move(operands.c), timing, std::move(check),
          ascend ? std::optional(plan.profile().kernel_us()) : std::nullopt};
}

}  // namespace batchmm::cli
