// Any arguments for a plan. A small product then runs, and on the CPU must give `base`'s bits.
#include <array>
#include <cstring>

#include "batchmm/batchmm.h"
#include "fuzzing.hpp"

using namespace batchmm;

namespace {

struct Tensor {
  /// Mostly `wanted`, so that most products are legal.
  Tensor(FuzzedDataProvider& input, std::vector<std::int64_t> wanted, int dtype)
      : shape(std::move(wanted)) {
    const auto rarely = [&] { return input.ConsumeIntegral<std::uint8_t>() > 235; };
    if (rarely()) shape.resize(input.ConsumeIntegralInRange(0, 34), 1);
    for (std::int64_t& extent : shape) extent = rarely() ? fuzz::draw_number(input, 1) : extent;
    for (std::size_t i = input.ConsumeBool() ? shape.size() : 0; i > 0; --i)
      strides.push_back(fuzz::draw_number(input, 239));
    described = {nullptr,
                 rarely() ? input.ConsumeIntegralInRange(-1, 8) : dtype,
                 static_cast<int>(shape.size()),
                 shape.data(),
                 strides.empty() ? nullptr : strides.data(),
                 input.ConsumeIntegralInRange(0, 3) == 3};
  }

  /// For a tensor that a plan has accepted.
  void allocate() {
    Layout layout(static_cast<DType>(described.dtype), Dims(shape));
    if (!strides.empty()) layout.strides = Dims(strides);
    described.data = buffer.emplace(layout).view.data;
  }

  std::vector<std::int64_t> shape, strides;
  batchmm_tensor described{};
  std::optional<fuzz::Buffer> buffer;
};

bool is_done(batchmm_status status) {
  fuzz::require(status != BATCHMM_KERNEL_FAULT &&
                (status == BATCHMM_OK || *batchmm_last_error() != '\0'));
  return status == BATCHMM_OK;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider input(data, size);
  std::vector<std::int64_t> batch(input.ConsumeIntegralInRange(0, 3));
  for (std::int64_t& extent : batch) extent = fuzz::draw_number(input, 4);
  const auto matrices = [&](std::int64_t rows, std::int64_t columns) {
    std::vector<std::int64_t> shape = batch;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  const std::int64_t m = fuzz::draw_number(input, 40);
  const std::int64_t n = fuzz::draw_number(input, 70);
  const std::int64_t k = fuzz::draw_number(input, 40);
  const int dtype = input.ConsumeIntegralInRange(0, 11) % 8;
  Tensor a(input, matrices(m, k), dtype);
  Tensor b(input, matrices(k, n), dtype);
  Tensor c(input, matrices(m, n), dtype);
  Tensor addend(input, matrices(m, n), dtype);
  Tensor bias(input, {n}, dtype);

  batchmm_options options = batchmm_default_options();
  const auto sometimes = [&] { return input.ConsumeIntegralInRange(0, 3) == 3; };
  if (sometimes()) options.alpha = input.ConsumeFloatingPoint<double>();
  if (sometimes()) options.addend = &addend.described;
  if (sometimes()) options.beta = input.ConsumeIntegralInRange(-1, 2);
  if (sometimes()) options.bias = &bias.described;
  if (sometimes()) options.threads = static_cast<int>(fuzz::draw_number(input, 3));
  if (sometimes())
    options.strategy = name(Strategy(input.ConsumeIntegralInRange(0, kStrategyCount - 1))).data();
  options.sum_batch = sometimes();
  options.target = input.PickValueInArray({"cpu", "cpu", "cuda", "950pr", "dav-resv", "other"});
  options.ascend.hf32 = sometimes();
  options.ascend.legacy_api = sometimes();
  const std::array<batchmm_field, 2> tiling{
      {{input.PickValueInArray({"base_m", "base_n", "base_k", "cores", "k_splits", "fixpipe"}),
        nullptr, static_cast<double>(fuzz::draw_number(input, 239))},
       {}}};
  if (sometimes()) options.tiling = tiling.data();

  batchmm_plan* plan = nullptr;
  if (!is_done(batchmm_plan_create(&a.described, &b.described, &c.described, &options, &plan)))
    return 0;
  fuzz::require(batchmm_plan_explain(plan) != nullptr && batchmm_plan_fields(plan) != nullptr);
  batchmm_plan_destroy(plan);

  const bool is_small = fuzz::succeeds([&] {
    for (Tensor* tensor :
         {&a, &b, &c, options.addend ? &addend : nullptr, options.bias ? &bias : nullptr}) {
      if (tensor) tensor->allocate();
    }
  });
  const auto multiply = [&] {
    return is_done(batchmm_matmul(&a.described, &b.described, &c.described, &options));
  };
  if (!is_small || !multiply() || std::strcmp(options.target, "cpu") != 0) return 0;
  const std::vector<char> first = c.buffer->bytes;
  options.strategy = "base";
  fuzz::require(multiply() && c.buffer->bytes == first);
  return 0;
}
