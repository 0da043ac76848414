#include "batchmm/batchmm.hpp"

#include "api/plan_state.hpp"
#include "api/recent_plans.hpp"
#include "api/targets.hpp"
#include "ascend/run/execute.hpp"
#include "ascend/run/nz.hpp"
#include "cpu/kernels/dispatch.hpp"
#include "cpu/run/execute.hpp"
#include "cpu/run/packed.hpp"
#include "cpu/runtime/float_mode.hpp"
#include "cpu/runtime/host.hpp"
#include "cpu/runtime/per_thread.hpp"
#include "cpu/runtime/threads.hpp"
#include "cuda/run/execute.hpp"
#include "problem/fail.hpp"
#include "report/ascend_plan.hpp"
#include "report/cpu_plan.hpp"
#include "report/cuda_plan.hpp"

namespace batchmm {
namespace {

void check_thread_count(int threads) {
  if (threads < 0 || threads > kMaxThreads) {
    fail("threads is ", threads, ", but must be from 1 to ", kMaxThreads, ", or 0 for the default");
  }
}

bool has_target(const Options& options, std::string_view target) {
  return options.chip == nullptr && options.target == target;
}

void refuse_ascend_options(const Options& options) {
  if (options.ascend.b_nz)
    throw Error(ErrorCode::unsupported, "B is in NZ, which only Ascend targets take");
  if (options.ascend.on_card || (options.tiling && !options.tiling->empty())) {
    throw Error(ErrorCode::unsupported,
                concat("only an Ascend target ",
                       options.ascend.on_card ? "runs on a card" : "has a tiling to set",
                       ", and the target is ", options.target));
  }
}

// The operands would be in a GPU's memory, which no other target can read.
void refuse_cuda_options(const Options& options) {
  if (options.cuda.stream != nullptr || options.cuda.device != -1)
    throw Error(ErrorCode::unsupported, "only target cuda takes a CUDA stream or device");
}

cpu::Machine machine_for(const Options& options) {
  refuse_ascend_options(options);
  refuse_cuda_options(options);
  check_thread_count(options.threads);
  cpu::Machine machine = cpu::host_machine();
  machine.threads = options.threads > 0 ? options.threads : cpu::default_threads();
  return machine;
}

cuda::Gpu gpu_for(const Options& options) {
  refuse_ascend_options(options);
  return cuda::gpu_to_plan_for(options.cuda.device);
}

AnyPlan plan_for_target(const Problem& problem, const Options& options) {
  if (has_target(options, kCpuTarget))
    return cpu::Plan(problem, machine_for(options), options.strategy);
  if (has_target(options, kCudaTarget)) return GpuPlan(problem, gpu_for(options), options);
  refuse_cuda_options(options);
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

Addresses addresses(const Problem& planned, const void* a, const void* b, void* c,
                    const EpilogueData& epilogue) {
  if (epilogue.addend && !planned.given[kAddend])
    fail("an addend was passed, but the plan has none");
  if (epilogue.bias && !planned.given[kBias]) fail("a bias was passed, but the plan has none");
  return addresses(a, b, c, epilogue);
}

// A one-off call: `run(problem, plan, data)` with a recent plan, or else with `make(problem)`.
template <class Make, class Run>
void run_once(const ConstView& a, const ConstView& b, const View& c, const Options& options,
              const PlanKey& key, const Make& make, const Run& run) {
  const Addresses data = addresses(a.data, b.data, c.data, epilogue_of(options));
  auto* recent = cpu::per_thread<RecentPlans<std::invoke_result_t<Make, Problem>>>();
  if (const auto* known = recent ? recent->find(key) : nullptr)
    return run(known->problem, known->plan, data);
  const cpu::FloatMode mode(DType::f32);
  const Problem problem(a, b, c, options);
  const auto plan = make(problem);
  if (recent) recent->keep(key, problem, plan);
  run(problem, plan, data);
}

void run_on_cpu(const ConstView& a, const ConstView& b, const View& c, const Options& options,
                bool b_in_strips) {
  const cpu::Machine machine = machine_for(options);
  const auto make = [&](const Problem& problem) {
    return cpu::Plan(problem, machine, options.strategy, b_in_strips);
  };
  run_once(a, b, c, options, {a, b, c, options, machine.threads, b_in_strips}, make, cpu::execute);
}

void run_on_cuda(const ConstView& a, const ConstView& b, const View& c, const Options& options) {
  const cuda::Gpu gpu = gpu_for(options);
  const CudaOptions& cuda = options.cuda;
  run_once(
      a, b, c, options, {a, b, c, options, gpu.device, 2 * int{cuda.tf32} + int{cuda.host_memory}},
      [&](const Problem& problem) { return GpuPlan(problem, gpu, options); },
      [&](const auto&... planned) { run_on_gpu(planned..., cuda.stream); });
}

}  // namespace

void matmul(const ConstView& a, const ConstView& b, const View& c, const Options& options) {
  if (has_target(options, kCpuTarget)) return run_on_cpu(a, b, c, options, false);
  if (has_target(options, kCudaTarget)) return run_on_cuda(a, b, c, options);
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
  if (has_target(options, kCudaTarget) && !options.cuda.host_memory)
    fail("a packed B is in the host's memory, which target cuda takes only with cuda.host_memory");
  if (!b.state_->in_strips()) return matmul(a, b.state_->view(), c, options);
  if (has_target(options, kCpuTarget) && !options.sum_batch && !options.strategy)
    return run_on_cpu(a, b.state_->view(), c, options, true);
  const Layout dense(b.dtype(), b.shape());
  const cpu::Memory copy = cpu::allocate(dense.size() * size_of(dense.dtype), "an unpacked B");
  b.unpack({copy.get(), dense});
  matmul(a, {copy.get(), dense}, c, options);
}

Dims product_shape(const Dims& a, const Dims& b) { return checked_product_shape(a, b); }

Plan::Plan(const Layout& a, const Layout& b, const Layout& c, const Options& options) {
  // Estimates, and the rounding of alpha and beta, must neither follow nor mark the caller's mode.
  const cpu::FloatMode mode(DType::f32);
  const Problem problem(a, b, c, options);
  state_ = std::make_shared<const State>(State{problem, plan_for_target(problem, options)});
}

void Plan::run(const void* a, const void* b, void* c, const EpilogueData& epilogue) const {
  const Problem& problem = state_->problem;
  const Addresses data = addresses(problem, a, b, c, epilogue);
  const cpu::FloatMode mode(DType::f32);
  std::visit([&](const auto& plan) { execute(problem, plan, data); }, state_->plan);
}

void Plan::run_on(void* stream, const void* a, const void* b, void* c,
                  const EpilogueData& epilogue) const {
  const Problem& problem = state_->problem;
  run_on_gpu(problem, state_->for_gpu("takes a stream"), addresses(problem, a, b, c, epilogue),
             stream);
}

double Plan::time_on_gpu(int runs, const void* a, const void* b, void* c,
                         const EpilogueData& epilogue) const {
  const Problem& problem = state_->problem;
  const GpuPlan& plan = state_->for_gpu("is timed on a GPU");
  if (!plan.options.host_memory) fail("time_on_gpu needs a plan with cuda.host_memory");
  if (runs < 1) fail("runs is ", runs, ", but must be at least 1");
  return run_on_gpu(problem, plan, addresses(problem, a, b, c, epilogue), plan.options.stream,
                    runs);
}

Strategy Plan::strategy() const {
  return std::visit([](const auto& plan) { return plan.choice.strategy; }, state_->plan);
}

int Plan::threads() const {
  if (const auto* plan = std::get_if<cpu::Plan>(&state_->plan))
    return static_cast<int>(plan->tiling.threads);
  const auto* plan = std::get_if<ascend::Plan>(&state_->plan);
  return plan ? static_cast<int>(plan->tiling.cores) : 1;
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

Dims nz_shape(const Layout& b) { return ascend::nz_shape(b); }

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
