#include "ascend/tune/advice.hpp"

#include <algorithm>
#include <utility>

#include "ascend/run/on_model.hpp"

namespace batchmm::ascend {
namespace {

// About a second on one desktop core.
constexpr double kAdviceEffort = 3e7;

// The operator's own product, on dense operands.
struct Product {
  Dims a, b;
  bool trans_a, trans_b;
  AscendOptions options;
};

Problem problem_of(const Product& product, const Problem& original, const Operation& op) {
  const auto& dtype = original.arithmetic.dtype;
  const auto layout = [&](const Dims& shape, bool transposed) {
    return transposed ? Layout::column_major(dtype[kA], shape) : Layout(dtype[kA], shape);
  };
  Dims c = checked_product_shape(product.a, product.b);
  Dims bias = op.batched_bias ? c : Dims{1, c.from_end(1)};
  bias.from_end(2) = 1;
  Options options;
  if (op.has_bias) options.bias = ConstView(nullptr, Layout(dtype[kBias], bias));
  return {layout(product.a, product.trans_a), layout(product.b, product.trans_b),
          Layout(op.vector_epilogue ? DType::f32 : dtype[kC], c), options};
}

std::vector<std::pair<std::string, Product>> changes(const Product& now, const Operation& op) {
  std::vector<std::pair<std::string, Product>> all;
  const auto change = [&](std::string text) -> Product& {
    return all.emplace_back(std::move(text), now).second;
  };
  if (op.copies_a() || op.b_form == Form::strided || op.c_form != Form::dense)
    change("store A, B and C dense");
  if (op.k == 0) return all;
  if (const std::int64_t rows = op.foldable_batches(); rows > 1) {
    Product& folded =
        change(concat("reshape A so that the ", rows, " batches that share a B are one matrix"));
    for (int axis = 3;
         axis <= folded.a.size() && (axis > folded.b.size() || folded.b.from_end(axis) == 1);
         ++axis)
      folded.a.from_end(2) *= std::exchange(folded.a.from_end(axis), 1);
  }
  if (op.strict())
    change("allow HF32, which rounds inputs to 10 fraction bits").options.hf32 = true;
  change(now.trans_b ? "store B untransposed" : "store B transposed").trans_b = !now.trans_b;
  if (op.element_bytes == 2) {
    change(op.options.b_nz ? "store B in ND" : "store B in FRACTAL_NZ").options.b_nz =
        !op.options.b_nz;
  }
  change(now.trans_a ? "store A untransposed" : "store A transposed").trans_a = !now.trans_a;

  // Only an axis along which rows are stored gains from padding.
  const auto pad = [&](const char* axis, std::int64_t extent, bool is_row, auto apply) {
    const std::int64_t wider = round_up(extent, op.elements(kRowBytes));
    if (is_row && wider != extent && wider <= 2 * extent)
      apply(change(concat("pad ", axis, " from ", extent, " to ", wider)), wider);
  };
  pad("N", op.n, true, [](Product& product, std::int64_t n) { product.b.from_end(1) = n; });
  pad("K", op.k, op.k_inner(),
      [](Product& product, std::int64_t k) { product.a.from_end(1) = product.b.from_end(2) = k; });
  pad("M", now.a.from_end(2), now.trans_a,
      [](Product& product, std::int64_t m) { product.a.from_end(2) = m; });
  return all;
}

}  // namespace

StockOptions::StockOptions(const Problem& problem, const TimedPlan& given) {
  const Plan plan(problem, given.plan.operation.options, given.plan.chip, std::nullopt);
  const Operation& op = plan.operation;
  const Timeline stock = given.plan.is_canns() ? given.timeline : simulate(problem, plan);
  us = kernel_us(stock);
  // No change touches the epilogue, and each of them takes the operands to be dense.
  const double epilogue_us = op.vector_epilogue ? stock.back().kernel_us : 0;

  Simulator simulator(kAdviceEffort);
  for (auto& [text, product] :
       changes({problem.shape(kA), problem.shape(kB), op.trans_a, op.trans_b, op.options}, op)) {
    try {
      const Problem changed = problem_of(product, problem, op);
      const Plan chosen(changed, product.options, plan.chip, std::nullopt);
      advice.push_back(simulator.affords(chosen)
                           ? Advice{text, chosen.choice.strategy,
                                    simulator.time(changed, chosen).us() + epilogue_us}
                           : Advice{text, std::nullopt, us});
    } catch (const Error&) {
      continue;  // The operator does not take the changed product.
    }
  }
  std::ranges::stable_sort(advice, {}, &Advice::us);
}

}  // namespace batchmm::ascend
