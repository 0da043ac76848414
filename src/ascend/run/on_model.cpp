#include "ascend/run/on_model.hpp"

#include <iomanip>

#include "ascend/model/machine.hpp"
#include "ascend/rules/retile.hpp"
#include "ascend/run/estimate.hpp"
#include "ascend/run/program.hpp"

#define BATCHMM_LAUNCH(launcher, kind, kernel, ...) \
  (launcher)(model::KernelKind::kind, [&] { kernel(__VA_ARGS__); })
#include "ascend/kernels/dispatch.hpp"

namespace batchmm::ascend {
namespace {

void require_affordable(const Plan& plan) {
  const double effort = estimate(plan).effort;
  if (effort <= kMostEffort) return;
  throw Error(ErrorCode::unsupported,
              concat("this plan is too much work for the device model: ", std::setprecision(2),
                     effort / kMostEffort, " times its limit; try fewer batches or rows"));
}

// An input that C overlaps is read from a copy, since cores write C while others still read.
Timeline run(const Problem& problem, const Plan& plan, const Addresses& data,
             const model::DeviceOptions& options, const model::Costs& costs) {
  model::Machine machine(plan.chip, options, costs);
  const Plan fitted = runnable(plan);
  require_affordable(fitted);
  const Program program = make_program(problem, fitted);
  const bool overlaps =
      options.moves_data && as_stored(problem, plan.operation).output_overlaps_input(data);
  std::vector<std::vector<char>> copies;
  std::vector<model::DeviceAddress> origins;
  for (const Buffer& buffer : program.buffers) {
    const bool is_scratch = buffer.operand == Buffer::kScratch;
    const model::BufferRole role = is_scratch             ? model::BufferRole::scratch
                                   : buffer.operand == kC ? model::BufferRole::output
                                                          : model::BufferRole::input;
    const std::int64_t bytes = buffer.end - buffer.begin;
    const char* host =
        options.moves_data && !is_scratch ? data[buffer.operand] + buffer.begin : nullptr;
    if (overlaps && role == model::BufferRole::input)
      host = copies.emplace_back(host, host + bytes).data();
    origins.push_back(machine.memory.map(buffer.name, role, host, bytes, buffer.element_bytes) -
                      buffer.begin);
  }

  Timeline timeline;
  for (const Step& step : program.steps) {
    const auto launcher = [&](model::KernelKind kind, const std::function<void()>& kernel) {
      timeline.push_back(machine.launch(step.name, kind, step.blocks, kernel));
    };
    kernels::launch(launcher, step, origins);
  }
  return timeline;
}

}  // namespace

void run_on_model(const Problem& problem, const Plan& plan, const Addresses& data) {
  run(problem, plan, data, {}, {});
}

Timeline simulate(const Problem& problem, const Plan& plan, bool keeps_spans,
                  const model::Costs& costs) {
  return run(problem, plan, {},
             {.moves_data = false,
              .keeps_timeline = keeps_spans,
              .first_launch = plan.operation.options.first_launch},
             costs);
}

double kernel_us(const Timeline& timeline) {
  double total = 0;
  for (const model::LaunchReport& launch : timeline) total += launch.kernel_us;
  return total;
}

}  // namespace batchmm::ascend
