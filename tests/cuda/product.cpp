#include "product.hpp"

#include <algorithm>
#include <cmath>

#include "cuda/run/execute.hpp"
#include "report/cuda_plan.hpp"
#include "support/reference.hpp"
#include "support/thinning.hpp"

namespace batchmm::test {

Stream new_stream() {
  cudaStream_t stream = nullptr;
  require_success(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

std::shared_ptr<char> gpu_memory(std::size_t bytes) {
  void* memory = nullptr;
  require_success(cudaMalloc(&memory, bytes));
  return {static_cast<char*>(memory), cudaFree};
}

void copy(void* to, const void* from, std::size_t bytes, const Stream& stream) {
  if (bytes > 0) require_success(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream.get()));
}

Mirrored::Mirrored(const Layout& layout, std::int64_t shift)
    : host(layout),
      memory_(gpu_memory(host.bytes().size() + shift * size_of(layout.dtype))),
      first_(memory_.get() + shift * size_of(layout.dtype)) {}

void Mirrored::upload(const Stream& stream) const {
  copy(first_, host.bytes().data(), host.bytes().size(), stream);
}

void Mirrored::download(const Stream& stream) const {
  copy(host.bytes().data(), first_, host.bytes().size(), stream);
  require_success(cudaStreamSynchronize(stream.get()));
}

View Mirrored::on_gpu() const {
  return {first_ + (static_cast<char*>(host.view().data) - host.bytes().data()), host.view()};
}

Shapes shapes_of(DType dtype, const Dims& a, const Dims& b) {
  return {{dtype, a}, {dtype, b}, {dtype, product_shape(a, b)}};
}

Product::Product(const Shapes& shapes, Random& random)
    : a(shapes.a, shapes.shift),
      b(shapes.b, shapes.shift * 3 % 8),
      c(shapes.c, shapes.shift * 5 % 8),
      options(shapes.options) {
  const auto fill = [&](const Mirrored& tensor) {
    const View& view = tensor.host.view();
    for_each_index(view.shape, [&](const Dims& index) { set(view, index, draw(random, -3, 3)); });
    return view;
  };
  fill(a);
  fill(b);
  if (shapes.addend) options.addend = fill(addend.emplace(*shapes.addend, shapes.shift));
  if (shapes.bias) options.bias = fill(bias.emplace(*shapes.bias, shapes.shift));
}

std::optional<cuda::Plan> Product::plan(std::optional<Strategy> strategy,
                                        std::int64_t multiprocessors) const {
  cuda::Gpu gpu = cuda::gpu_to_plan_for(-1);
  gpu.bytes_per_cycle *= 1.0 * multiprocessors / gpu.multiprocessors;
  gpu.multiprocessors = multiprocessors;
  try {
    return cuda::Plan({a.on_gpu(), b.on_gpu(), c.on_gpu(), options}, gpu, options.cuda.tf32,
                      strategy);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unsupported || strategy == Strategy::base) throw;
    return std::nullopt;
  }
}

std::vector<cuda::Plan> Product::forced_plans() const {
  std::vector<cuda::Plan> plans;
  for (int strategy = 0; strategy < kStrategyCount; ++strategy) {
    if (const auto forced = plan(Strategy(strategy))) plans.push_back(*forced);
  }
  return plans;
}

Options Product::gpu_options(std::optional<Strategy> strategy) const {
  Options on_gpu = options;
  if (addend) on_gpu.addend = addend->on_gpu();
  if (bias) on_gpu.bias = bias->on_gpu();
  on_gpu.strategy = strategy;
  on_gpu.target = "cuda";
  on_gpu.cuda.stream = stream.get();
  return on_gpu;
}

void Product::run(const std::function<void()>& multiply) {
  std::ranges::fill(c.host.bytes(), '\xff');
  for (const Mirrored* tensor :
       {&a, &b, &c, addend ? &*addend : nullptr, bias ? &*bias : nullptr}) {
    if (tensor) tensor->upload(stream);
  }
  multiply();
  c.download(stream);
}

void Product::run(const cuda::Plan& plan) {
  const auto at = [](const Mirrored& tensor) { return static_cast<char*>(tensor.on_gpu().data); };
  const Problem problem(a.on_gpu(), b.on_gpu(), c.on_gpu(), options);
  const Addresses data{at(a), at(b), at(c), addend ? at(*addend) : nullptr,
                       bias ? at(*bias) : nullptr};
  try {
    run([&] { cuda::execute(problem, plan, data, stream.get()); });
  } catch (const std::exception& error) {
    require(false, concat(error.what(), '\n', report::explain(problem, plan)));
  }
}

std::vector<Strategy> Product::for_each_strategy(
    const std::function<void(const cuda::Plan&)>& check) {
  std::vector<Strategy> ran;
  for (const cuda::Plan& forced : forced_plans()) {
    ran.push_back(forced.choice.strategy);
    if (is_thinned_out()) continue;
    run(forced);
    check(forced);
  }
  return ran;
}

void Product::require_exact(const std::string& context) {
  const View& actual = c.host.view();
  if (!expected_) reference_matmul(a.host, b.host, expected_.emplace(actual), options);
  if (std::ranges::equal(c.host.bytes(), expected_->bytes())) return;
  // Only the sign of a zero, and the payload of a NaN, may differ.
  for_each_index(actual.shape, [&](const Dims& index) {
    const double got = get(actual, index);
    const double wanted = get(*expected_, index);
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) return;
    require(false, concat("element ", to_string(index), " is ", got, ", not ", wanted, '\n',
                          context, "strides    ", to_string(a.host.view().strides), ", ",
                          to_string(b.host.view().strides), ", ", to_string(actual.strides)));
  });
  require(std::ranges::equal(c.host.fill(0).bytes(), Tensor(actual).fill(0).bytes()),
          "a gap between the elements of C was written\n" + context);
}

void Product::require_exact(const cuda::Plan& plan) {
  require_exact(report::explain({a.on_gpu(), b.on_gpu(), c.on_gpu(), options}, plan));
}

std::vector<Strategy> Product::require_all_strategies_exact() {
  return for_each_strategy([&](const cuda::Plan& forced) { require_exact(forced); });
}

}  // namespace batchmm::test
