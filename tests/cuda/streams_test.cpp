// The public API: streams, graphs, the host's memory, and refusals.
#include <future>
#include <latch>
#include <list>

#include "batchmm/batchmm.h"
#include "product.hpp"

namespace batchmm::test {
namespace {

// One launch; two with a workspace; and cuBLAS between passes.
constexpr std::array kKinds{Strategy::iter_batch, Strategy::stream_k, Strategy::base};

Shapes usual_shapes() {
  Shapes shapes = shapes_of(DType::bf16, {2, 9, 70}, {2, 70, 16});
  shapes.bias = Layout(DType::f32, {16});
  return shapes;
}

// It comes first, so that alone it also captures the first use of the pool and of cuBLAS.
const Test kGraphs("streams.a_captured_product_runs_on_new_values", [] {
  Random random(41);
  for (const Strategy strategy : kKinds) {
    Product product(usual_shapes(), random);
    cudaStream_t stream = product.stream.get();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    require_success(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    matmul(product.a.on_gpu(), product.b.on_gpu(), product.c.on_gpu(),
           product.gpu_options(strategy));
    require_success(cudaStreamEndCapture(stream, &graph));
    require_success(cudaGraphInstantiate(&runnable, graph, 0));
    for (int replay = 0; replay < 2; ++replay) {
      product.run([&] { require_success(cudaGraphLaunch(runnable, stream)); });
      product.require_exact(concat(name(strategy), '\n'));
    }
    require_success(cudaGraphExecDestroy(runnable));
    require_success(cudaGraphDestroy(graph));
  }
});

const Test kCallers("streams.many_callers_at_once_each_get_their_own_result", [] {
  constexpr int kThreads = 6;
  Random random(48);
  std::list<Product> products;
  for (int i = 0; i < kThreads; ++i) products.emplace_back(usual_shapes(), random);
  std::latch start(kThreads);
  const auto call = [&](Product& product) {
    start.arrive_and_wait();
    for (int round = 0; round < 10; ++round) {
      for (const Strategy strategy : kKinds) {
        product.run([&] {
          matmul(product.a.on_gpu(), product.b.on_gpu(), product.c.on_gpu(),
                 product.gpu_options(strategy));
        });
        product.require_exact(concat(name(strategy), '\n'));
      }
    }
  };
  std::vector<std::future<void>> callers;
  callers.reserve(kThreads);
  for (Product& product : products)
    callers.push_back(std::async(std::launch::async, call, std::ref(product)));
  for (std::future<void>& caller : callers) caller.get();
});

const Test kBesideCapture("streams.a_call_leaves_another_streams_capture_alone", [] {
  Random random(47);
  const Stream other = new_stream();
  for (const Strategy strategy : kKinds) {
    Product product(usual_shapes(), random);
    product.run([&] {
      cudaGraph_t graph = nullptr;
      require_success(cudaStreamBeginCapture(other.get(), cudaStreamCaptureModeGlobal));
      matmul(product.a.on_gpu(), product.b.on_gpu(), product.c.on_gpu(),
             product.gpu_options(strategy));
      require_success(cudaStreamEndCapture(other.get(), &graph));
      require_success(cudaGraphDestroy(graph));
    });
    product.require_exact(concat(name(strategy), '\n'));
  }
});

const Test kStreams("streams.each_call_goes_to_its_own_stream", [] {
  Random random(42);
  for (const Strategy strategy : kKinds) {
    Product product(usual_shapes(), random);
    const View a = product.a.on_gpu();
    const View b = product.b.on_gpu();
    const View c = product.c.on_gpu();
    const EpilogueData epilogue{.bias = product.bias->on_gpu().data};
    const Stream planned = product.stream;
    const Plan plan(a, b, c, product.gpu_options(strategy));
    product.run([&] { plan.run(a.data, b.data, c.data, epilogue); });
    product.require_exact(plan.explain());
    // The second one-off call finds the plan of the first.
    for (int call = 0; call < 3; ++call) {
      product.stream = new_stream();
      product.run([&] {
        call == 0 ? plan.run_on(product.stream.get(), a.data, b.data, c.data, epilogue)
                  : matmul(a, b, c, product.gpu_options(strategy));
      });
      product.require_exact(plan.explain());
    }
  }
});

const Test kFromC("streams.the_c_api_and_einsum", [] {
  Random random(43);
  Product product(shapes_of(DType::f32, {5, 3, 4}, {5, 4, 2}), random);
  const std::array views{product.a.on_gpu(), product.b.on_gpu(), product.c.on_gpu()};
  std::array<batchmm_tensor, 3> tensors{};
  for (int i = 0; i < 3; ++i)
    tensors[i] = {views[i].data, BATCHMM_F32, 3, views[i].shape.begin(), nullptr, 0};
  const auto& [a, b, c] = tensors;
  batchmm_options options = batchmm_default_options();
  options.target = "cuda";
  batchmm_plan* plan = nullptr;
  require(batchmm_plan_create(&a, &b, &c, &options, &plan) == BATCHMM_OK);
  options.cuda.stream = product.stream.get();
  product.run([&] {
    require(batchmm_plan_run_on(plan, options.cuda.stream, views[kA].data, views[kB].data,
                                views[kC].data, nullptr, nullptr) == BATCHMM_OK);
  });
  product.require_exact("a plan\n");
  batchmm_plan_destroy(plan);
  product.run([&] {
    require(batchmm_einsum("bij,bjk->bik", &tensors[kA], &tensors[kB], &tensors[kC], &options) ==
            BATCHMM_OK);
  });
  product.require_exact("einsum\n");
});

const Test kHostMemory("streams.the_hosts_memory_is_copied_if_asked", [] {
  Random random(44);
  for (int round = 0; round < 8; ++round) {
    Shapes shapes = usual_shapes();
    for (Layout* layout : {&shapes.a, &shapes.b, &shapes.c}) {
      if (round > 0) *layout = scrambled(layout->dtype, layout->shape, layout != &shapes.c, random);
    }
    Product product(shapes, random);
    Options options = product.options;
    options.target = "cuda";
    const auto multiply = [&] { matmul(product.a.host, product.b.host, product.c.host, options); };
    require_error(multiply, ErrorCode::invalid_argument,
                  "A is not in memory that the GPU can reach");
    options.cuda.host_memory = true;
    multiply();
    product.require_exact("one call\n");

    const Plan plan(product.a.host.view(), product.b.host.view(), shapes.c, options);
    require(plan.time_on_gpu(2, product.a.host.view().data, product.b.host.view().data,
                             product.c.host.fill(0).view().data, {.bias = options.bias->data}) > 0);
    product.require_exact("timed\n");
  }
});

const Test kRefusals("streams.refusals_name_their_cause", [] {
  Random random(45);
  Product product(shapes_of(DType::f32, {4, 4}, {4, 4}), random);
  const View a = product.a.on_gpu();
  Options options = product.gpu_options();
  require_error([&] { matmul(a, a, product.c.host, options); }, ErrorCode::invalid_argument,
                "C is not in memory");
  require_error([&] { matmul(a, Packed(product.b.host), product.c.on_gpu(), options); },
                ErrorCode::invalid_argument, "packed");
  options.cuda.device = 999;
  require_error([&] { matmul(a, a, product.c.on_gpu(), options); }, ErrorCode::unsupported,
                "there is no GPU 999");
});

const Test kNoRoom("streams.a_lack_of_memory_leaves_c_and_the_gpu_usable", [] {
  Random random(46);
  Product product(shapes_of(DType::f32, {1, 1}, {1, 1}), random);
  // cuBLAS cannot read a K with stride 0, and a dense copy would take 2^60 bytes.
  const ConstView a(product.a.on_gpu().data, {DType::f32, {1, std::int64_t{1} << 58}, {0, 0}});
  product.run([&] {
    require_error(
        [&] { matmul(a, a.transposed(), product.c.on_gpu(), product.gpu_options(Strategy::base)); },
        ErrorCode::out_of_memory, "a dense copy of an input");
  });
  require(product.c.host.bytes()[0] == '\xff');
  product.require_all_strategies_exact();
});

}  // namespace
}  // namespace batchmm::test
