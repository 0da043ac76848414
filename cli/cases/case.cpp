#include "cases/case.hpp"

#include <utility>

#include "cases/reject.hpp"

namespace batchmm::cases {
namespace {

Layout dense(std::string_view operand, DType dtype, const Dims& shape) {
  return about(operand, [&] {
    Layout layout(dtype, shape);
    static_cast<void>(layout.size());  // Throws on overflow.
    return layout;
  });
}

Layout input(std::string_view operand, const Case& problem, Dims shape, bool transposed) {
  if (shape.size() < 2) {
    reject("{}: its shape ({}) has rank {}, but a matrix needs at least 2 axes", operand,
           to_string(shape), shape.size());
  }
  const bool interleaved = problem.interleaved && shape.size() > 2;
  const auto swap_batch_and_rows = [](Dims& dims) {
    std::swap(dims.from_end(3), dims.from_end(2));
  };
  if (transposed) std::swap(shape.from_end(2), shape.from_end(1));
  if (interleaved) swap_batch_and_rows(shape);
  Layout layout = dense(operand, problem.dtype, shape);
  if (interleaved) {
    swap_batch_and_rows(layout.shape);
    swap_batch_and_rows(layout.strides);
  }
  return transposed ? layout.transposed() : layout;
}

}  // namespace

Layouts layouts_of(const Case& problem) {
  const Layout a = input("A", problem, problem.a, problem.trans_a);
  const Layout b = input("B", problem, problem.b, problem.trans_b);
  Dims shape = product_shape(a.shape, b.shape);
  if (problem.sum_batch) shape = {shape.from_end(2), shape.from_end(1)};
  const Layout c = dense("C", problem.out_dtype.value_or(problem.dtype), shape);

  Layouts layouts{a, b, c, std::nullopt, std::nullopt};
  if (problem.beta != 0) layouts.addend = c;
  if (problem.bias) layouts.bias = dense("bias", problem.dtype, {shape.from_end(1)});
  return layouts;
}

Options options_of(const Case& problem, const Layouts& layouts) {
  Options options;
  options.alpha = problem.alpha;
  options.beta = problem.beta;
  if (layouts.addend) options.addend = ConstView(nullptr, *layouts.addend);
  if (layouts.bias) options.bias = ConstView(nullptr, *layouts.bias);
  options.sum_batch = problem.sum_batch;
  options.strategy = problem.strategy;
  options.ascend = problem.ascend;
  options.cuda = {.tf32 = problem.tf32, .host_memory = true};
  if (!problem.tiling.empty()) options.tiling = &problem.tiling;
  return options;
}

}  // namespace batchmm::cases
