#include "batchmm/batchmm.hpp"

#include "cpu/execute.hpp"
#include "cpu/isa/dispatch.hpp"
#include "cpu/runtime/host.hpp"
#include "cpu/runtime/threads.hpp"
#include "problem/fail.hpp"
#include "report/cpu_plan.hpp"

namespace batchmm {
namespace {

constexpr std::string_view kCpuTarget = "cpu";

void check_thread_count(int threads) {
  if (threads < 0 || threads > kMaxThreads) {
    fail("threads is ", threads, ", but must be from 1 to ", kMaxThreads, ", or 0 for the default");
  }
}

cpu::Machine machine_for(const Options& options) {
  if (options.target != kCpuTarget) {
    throw Error(ErrorCode::unsupported, concat("target '", options.target,
                                               "' is not available: this build has ", kCpuTarget));
  }
  check_thread_count(options.threads);
  cpu::Machine machine = cpu::host_machine();
  machine.threads = options.threads > 0 ? options.threads : cpu::default_threads();
  return machine;
}

struct Prepared {
  Prepared(const Layout& a, const Layout& b, const Layout& c, const Options& options)
      : problem(a, b, c, options), plan(problem, machine_for(options), options.strategy) {}

  void run(const void* a, const void* b, void* c, const EpilogueData& epilogue) const {
    const auto address = [](const void* data) {
      return static_cast<char*>(const_cast<void*>(data));
    };
    cpu::execute(
        problem, plan,
        {address(a), address(b), address(c), address(epilogue.addend), address(epilogue.bias)});
  }

  Problem problem;
  cpu::Plan plan;
};

}  // namespace

struct Plan::State : Prepared {
  using Prepared::Prepared;
};

void matmul(const ConstView& a, const ConstView& b, const View& c, const Options& options) {
  Prepared(a, b, c, options)
      .run(a.data, b.data, c.data,
           {options.addend ? options.addend->data : nullptr,
            options.bias ? options.bias->data : nullptr});
}

Dims product_shape(const Dims& a, const Dims& b) { return checked_product_shape(a, b); }

Plan::Plan(const Layout& a, const Layout& b, const Layout& c, const Options& options)
    : state_(std::make_shared<const State>(a, b, c, options)) {}

void Plan::run(const void* a, const void* b, void* c, const EpilogueData& epilogue) const {
  const Problem& problem = state_->problem;
  if (epilogue.addend && !problem.given[kAddend])
    fail("an addend was passed, but the plan has none");
  if (epilogue.bias && !problem.given[kBias]) fail("a bias was passed, but the plan has none");
  state_->run(a, b, c, epilogue);
}

Strategy Plan::strategy() const { return state_->plan.choice.strategy; }

int Plan::threads() const { return static_cast<int>(state_->plan.tiling.threads); }

std::string Plan::explain() const { return report::explain(state_->problem, state_->plan); }

Record Plan::record() const { return report::record(state_->problem, state_->plan); }

int num_threads() { return cpu::default_threads(); }

void set_num_threads(int threads) {
  check_thread_count(threads);
  cpu::set_default_threads(threads);
}

std::string_view version() { return BATCHMM_VERSION; }

Record info() {
  const cpu::Machine& machine = cpu::host_machine();
  return {{"version", std::string(version())},     {"cpu", cpu::cpu_name()},
          {"isa", std::string(name(machine.isa))}, {"threads", std::int64_t{num_threads()}},
          {"l1_bytes", machine.l1_bytes},          {"l2_bytes", machine.l2_bytes},
          {"l3_bytes", machine.l3_bytes},          {"targets", std::string(kCpuTarget)}};
}

}  // namespace batchmm
