// What only the stand-in can show: failures on demand, several GPUs, and its own vigilance.
#include "cuda/kernels/params.hpp"
#include "intrinsics.hpp"
#include "product.hpp"
#include "state.hpp"

namespace batchmm::test {
namespace {

using stand_in::controls;

const Test kStatuses("stand_in.every_status_is_checked_and_nothing_leaks", [] {
  Random random(51);
  Shapes shapes = shapes_of(DType::f32, {2, 40, 70}, {2, 70, 40});
  shapes.a.strides[1] *= -1;
  shapes.bias = Layout(DType::f32, {40});
  for (const Strategy strategy : {Strategy::iter_batch, Strategy::stream_k, Strategy::base}) {
    Product product(shapes, random);
    Options options = product.options;
    options.target = "cuda";
    options.strategy = strategy;
    options.cuda = {.device = 1, .host_memory = true};
    const std::size_t allocations = stand_in::live_allocations();
    for (int failing = 1;; ++failing) {
      controls().calls_until_failure = failing;
      bool threw = false;
      try {
        const Plan plan(shapes.a, shapes.b, shapes.c, options);
        static_cast<void>(plan.time_on_gpu(1, product.a.host.view().data,
                                           product.b.host.view().data, product.c.host.view().data,
                                           {.bias = options.bias->data}));
      } catch (const Error&) {
        threw = true;
      }
      const bool failed = std::exchange(controls().calls_until_failure, 0) == 0;
      require(threw == failed, concat("call ", failing, " of ", name(strategy)));
      require_success(cudaDeviceSynchronize());
      require_success(cudaSetDevice(0));
      cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
      require_success(cudaThreadExchangeStreamCaptureMode(&mode));
      require(stand_in::live_allocations() == allocations);
      if (!failed) break;
    }
    product.require_exact("after the failures\n");
  }
});

const Test kNoWaiting("stand_in.no_call_waits_for_the_gpu", [] {
  Random random(52);
  Product product(shapes_of(DType::f32, {40, 40}, {40, 40}), random);
  const int waits = controls().waits;
  for (const Strategy strategy : {Strategy::iter_batch, Strategy::stream_k, Strategy::base}) {
    for (const View& c : {product.c.on_gpu(), product.a.on_gpu()})
      matmul(product.a.on_gpu(), product.b.on_gpu(), c, product.gpu_options(strategy));
  }
  require(controls().waits == waits);
});

const Test kDevices("stand_in.each_gpu_has_its_own_plans_and_memory", [] {
  Random random(53);
  require_success(cudaSetDevice(1));
  Product product(shapes_of(DType::f32, {4, 100, 100}, {4, 100, 100}), random);
  product.require_all_strategies_exact();
  require_success(cudaSetDevice(0));
  Options options = product.gpu_options(Strategy::a_full_load);
  const auto multiply = [&] {
    matmul(product.a.on_gpu(), product.b.on_gpu(), product.c.on_gpu(), options);
  };
  require_error(multiply, ErrorCode::invalid_argument,
                "A is on GPU 1, but the product is for GPU 0");
  options.cuda.device = 1;
  product.run(multiply);
  product.require_exact("on GPU 1\n");
  int current = -1;
  require_success(cudaGetDevice(&current));
  require(current == 0);
  options.cuda.device = 2;
  require_error(multiply, ErrorCode::unsupported, "has compute capability 7.5, and 8.0 is needed");
});

const Test kNoDriver("stand_in.without_a_driver_plans_work_and_runs_say_why_not", [] {
  const Tensor x(Layout(DType::f32, {4, 4}));
  controls().has_driver = false;
  const Plan plan(x.view(), x.view(), x.view(), {.target = "cuda"});
  const auto run = [&] { plan.run(x.view().data, x.view().data, x.view().data); };
  require_error(run, ErrorCode::unsupported, "no NVIDIA GPU, or no driver");
  controls().has_driver = true;
  require(plan.explain().find("H100 (assumed") != std::string::npos);
  require_error(run, ErrorCode::invalid_argument, "make it again");
});

void require_fault(const std::string& part, const std::function<void()>& kernel) {
  std::string message = "no fault";
  try {
    stand_in::run_grid(1, 4096, kernel);
  } catch (const std::logic_error& error) {
    message = error.what();
  }
  require(message.find(part) != std::string::npos, message);
}

const Test kVigilance("stand_in.catches_the_mistakes_of_kernels", [] {
  using namespace cuda;
  const std::shared_ptr<char> memory = gpu_memory(24);
  const auto own = [] { return 16 * thread_index(); };
  const auto next = [&] { return (own() + 16) % 4096; };
  const auto previous = [&] { return (own() + 4080) % 4096; };
  require_fault("races with a read", [&] { store_shared(own(), load_shared<int>(next())); });
  require_fault("races with thread", [&] { store_shared(own(), load_shared<int>(previous())); });
  require_fault("is used while a copy", [&] {
    copy_async<16>(own(), memory.get(), 16);
    commit_copies();
    wait_for_copies<1>();
    load_shared<int>(own());
  });
  require_fault("ended while a copy", [&] { copy_async<4>(own(), memory.get(), 4); });
  require_fault("skipped a barrier", [] { thread_index() < kWarp ? barrier() : void(); });
  require_fault("different ways",
                [] { thread_index() > 0 ? void(load_fragments<false>(0)) : void(); });
  require_fault("out of bounds", [] { load_shared<int>(4096); });
  require_fault("out of bounds", [&] { load_global<Words>(memory.get() + 16); });
  require_fault("not aligned", [] { load_shared<Words>(8); });
  require_fault("not aligned", [&] { copy_async<16>(own(), memory.get() + 8, 16); });
});

}  // namespace
}  // namespace batchmm::test
