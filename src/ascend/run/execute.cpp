#include "ascend/run/execute.hpp"

#include "ascend/rules/retile.hpp"
#include "ascend/run/on_card.hpp"
#include "ascend/run/on_model.hpp"
#include "ascend/run/program.hpp"

namespace batchmm::ascend {

void execute(const Problem& problem, const Plan& plan, const Addresses& data) {
  problem.check(data);
  if (!plan.operation.options.on_card) return run_on_model(problem, plan, data);
  const std::string failure =
      run_on_card(make_program(problem, runnable(plan)), {data.begin(), data.end()}, kC);
  if (!failure.empty()) throw Error(ErrorCode::kernel_fault, printable(failure));
}

}  // namespace batchmm::ascend
