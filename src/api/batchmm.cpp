#include "batchmm/batchmm.hpp"

#include "api/plan_state.hpp"
#include "api/recent_plans.hpp"
#include "api/targets.hpp"
#include "ascend/run/execute.hpp"
#include "ascend/run/nz.hpp"
#include "cpu/execute.hpp"
#include "cpu/isa/dispatch.hpp"
#include "cpu/packed.hpp"
#include "cpu/runtime/host.hpp"
#include "cpu/runtime/per_thread.hpp"
#include "cpu/runtime/threads.hpp"
#include "problem/fail.hpp"
#include "report/ascend_plan.hpp"
#include "report/cpu_plan.hpp"

namespace batchmm {
namespace {

void check_thread_count(int threads) {
  if (threads < 0 || threads > kMaxThreads) {
    fail("threads is ", threads, ", but must be from 1 to ", kMaxThreads, ", or 0 for the default");
  }
}

bool targets_cpu(const Options& options) {
  return options.chip == nullptr && options.target == kCpuTarget;
}

cpu::Machine machine_for(const Options& options) {
  if (options.ascend.b_nz)
    throw Error(ErrorCode::unsupported, "B is in NZ, which only Ascend targets take");
  if (options.ascend.on_card || (options.tiling && !options.tiling->empty())) {
    throw Error(ErrorCode::unsupported,
                concat("only an Ascend target ",
                       options.ascend.on_card ? "runs on a card" : "has a tiling to set",
                       ", and the target is cpu"));
  }
  check_thread_count(options.threads);
  cpu::Machine machine = cpu::host_machine();
  machine.threads = options.threads > 0 ? options.threads : cpu::default_threads();
  return machine;
}

AnyPlan plan_for_target(const Problem& problem, const Options& options) {
  if (targets_cpu(options)) return cpu::Plan(problem, machine_for(options), options.strategy);
  return ascend::Plan(
      problem, options.ascend,
      options.chip ? ascend::make_chip(*options.chip) : built_in_chip(options.target),
      options.strategy, options.tiling ? ascend::Overrides(*options.tiling) : ascend::Overrides());
}

Addresses addresses(const void* a, const void* b, void* c, const EpilogueData& epilogue) {
  const auto address = [](const void* data) { return static_cast<char*>(const_cast<void*>(data)); };
  return {address(a), address(b), address(c), address(epilogue.addend), address(epilogue.bias)};
}

EpilogueData epilogue_of(const Options& options) {
  return {options.addend ? options.addend->data : nullptr,
          options.bias ? options.bias->data : nullptr};
}

void run_on_cpu(const ConstView& a, const ConstView& b, const View& c, const Options& options,
                bool b_in_strips) {
  const cpu::Machine machine = machine_for(options);
  const Addresses data = addresses(a.data, b.data, c.data, epilogue_of(options));
  const RecentPlans::Key key(a, b, c, options, machine.threads, b_in_strips);
  auto* recent = cpu::per_thread<RecentPlans>();
  if (const RecentPlans::Entry* known = recent ? recent->find(key) : nullptr)
    return cpu::execute(known->problem, known->plan, data);
  const Problem problem(a, b, c, options);
  const cpu::Plan plan(problem, machine, options.strategy, b_in_strips);
  if (recent) recent->keep(key, problem, plan);
  cpu::execute(problem, plan, data);
}

}  // namespace

void matmul(const ConstView& a, const ConstView& b, const View& c, const Options& options) {
  if (targets_cpu(options)) return run_on_cpu(a, b, c, options, false);
  Plan(a, b, c, options).run(a.data, b.data, c.data, epilogue_of(options));
}

struct Packed::State : cpu::PackedOperand {
  using PackedOperand::PackedOperand;
};

Packed::Packed(const ConstView& b)
    : state_(std::make_shared<const State>(b, cpu::host_machine().isa)) {}

DType Packed::dtype() const { return state_->view().dtype; }

Dims Packed::shape() const { return state_->view().shape; }

std::int64_t Packed::bytes() const { return state_->bytes(); }

void Packed::unpack(const View& to) const { state_->unpack(to); }

void matmul(const ConstView& a, const Packed& b, const View& c, const Options& options) {
  if (options.ascend.b_nz) fail("B is packed, so it is not in NZ");
  if (!b.state_->in_strips()) return matmul(a, b.state_->view(), c, options);
  if (targets_cpu(options) && !options.sum_batch && !options.strategy)
    return run_on_cpu(a, b.state_->view(), c, options, true);
  const Layout dense(b.dtype(), b.shape());
  const cpu::Memory copy = cpu::allocate(dense.size() * size_of(dense.dtype), "an unpacked B");
  b.unpack({copy.get(), dense});
  matmul(a, {copy.get(), dense}, c, options);
}

Dims product_shape(const Dims& a, const Dims& b) { return checked_product_shape(a, b); }

Plan::Plan(const Layout& a, const Layout& b, const Layout& c, const Options& options) {
  const Problem problem(a, b, c, options);
  state_ = std::make_shared<const State>(State{problem, plan_for_target(problem, options)});
}

void Plan::run(const void* a, const void* b, void* c, const EpilogueData& epilogue) const {
  const Problem& problem = state_->problem;
  if (epilogue.addend && !problem.given[kAddend])
    fail("an addend was passed, but the plan has none");
  if (epilogue.bias && !problem.given[kBias]) fail("a bias was passed, but the plan has none");
  std::visit([&](const auto& plan) { execute(problem, plan, addresses(a, b, c, epilogue)); },
             state_->plan);
}

Strategy Plan::strategy() const {
  return std::visit([](const auto& plan) { return plan.choice.strategy; }, state_->plan);
}

int Plan::threads() const {
  const auto* plan = std::get_if<cpu::Plan>(&state_->plan);
  return static_cast<int>(plan ? plan->tiling.threads
                               : std::get<ascend::Plan>(state_->plan).tiling.cores);
}

std::string Plan::explain() const {
  return std::visit([this](const auto& plan) { return report::explain(state_->problem, plan); },
                    state_->plan);
}

Record Plan::record() const {
  return std::visit([this](const auto& plan) { return report::record(state_->problem, plan); },
                    state_->plan);
}

std::string Plan::svg() const {
  return report::svg(state_->problem, state_->for_ascend("has a picture"));
}

std::int64_t nz_bytes(const Layout& b) { return ascend::nz_bytes(b); }

void to_nz(const ConstView& b, void* nz) { ascend::to_nz(b, nz); }

void from_nz(const void* nz, const View& b) { ascend::from_nz(nz, b); }

Record decode_tiling_key(std::int64_t key) {
  return report::record(ascend::TilingKey::decode(key));
}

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
          {"l3_bytes", machine.l3_bytes},          {"targets", target_list()}};
}

}  // namespace batchmm
