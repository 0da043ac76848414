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

  const Timing timing =
      measure([&] { plan.run(operands.a.data(), operands.b.data(), operands.c.data(), epilogue); },
              arguments.repeat);
  cases::Check check = cases::check_result(operands.a.view(), operands.b.view(), operands.c.view(),
                                           options, arguments.seed);
  return {std::move(operands.c), timing, std::move(check)};
}

}  // namespace batchmm::cli
