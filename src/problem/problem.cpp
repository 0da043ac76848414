#include "problem/problem.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "problem/fail.hpp"

namespace batchmm {
namespace {

// Axes are matched from the last, as NumPy does; a missing one has extent 1.
std::int64_t extent_from_end(const Dims& shape, int distance) {
  return distance <= shape.size() ? shape.from_end(distance) : 1;
}

void check_output_shape(const Dims& c, const Dims& product, bool sum_batch) {
  bool fits = c == product;
  if (sum_batch) {
    fits = c.size() >= 2 && c.size() <= product.size();
    for (int d = 1; fits && d <= c.size(); ++d) {
      fits = c.from_end(d) == product.from_end(d) || (d > 2 && c.from_end(d) == 1);
    }
  }
  if (!fits) {
    fail("C is ", to_string(c), ", but A @ B is ", to_string(product),
         sum_batch ? " before its batch is summed" : "");
  }
}

void check_broadcasts_to_output(const Dims& shape, const Dims& c, Operand operand) {
  bool fits = shape.size() <= c.size();
  for (int d = 1; fits && d <= shape.size(); ++d) {
    fits = shape.from_end(d) == c.from_end(d) || shape.from_end(d) == 1;
  }
  if (!fits) {
    fail(kOperandNames[operand], " is ", to_string(shape), ", which does not broadcast to C, ",
         to_string(c));
  }
}

void check_bias_shape(const Dims& bias, const Dims& c) {
  // Rows are refused so that a [batch, N] bias is never taken for [M, N] when batch equals M.
  if (bias.empty() || bias.from_end(1) != c.from_end(1) || extent_from_end(bias, 2) != 1) {
    fail("bias is ", to_string(bias),
         ", but must be [N] or [batch..., 1, N] with N = ", c.from_end(1));
  }
  check_broadcasts_to_output(bias, c, kBias);
}

void check_dtypes(const PerOperand<DType>& dtype) {
  const DType input = dtype[kA];
  if (dtype[kB] != input) {
    fail("B is ", name(dtype[kB]), ", but A is ", name(input), ": both must have one dtype");
  }
  const bool may_widen = size_of(input) == 2 && !is_integer(input);
  for (const Operand operand : {kC, kAddend, kBias}) {
    if (dtype[operand] != input && (!may_widen || dtype[operand] != DType::f32)) {
      fail(kOperandNames[operand], " is ", name(dtype[operand]), ", but with ", name(input),
           " inputs it must be ", name(input), may_widen ? " or f32" : "");
    }
  }
}

// From 2^53 on, a double may already have rounded the caller's number.
void check_whole(const char* factor, double value) {
  if (std::abs(value) < 0x1p53 && value == std::trunc(value)) return;
  fail(factor, " is ", value, ", but with integers it must be a whole number, below 2^53");
}

// Folded and summed batch axes lengthen M, N and K beyond what any tensor holds, so only the work
// bounds them. This leaves the planners room in 64 bits to count and add up matrices' bytes.
constexpr int kMaxWorkBits = 58;

void check_work(const Dims& product, std::int64_t k) {
  std::int64_t work = std::max<std::int64_t>(k, 1);
  for (const std::int64_t extent : product) {
    if (__builtin_mul_overflow(work, std::max<std::int64_t>(extent, 1), &work) ||
        work > std::int64_t{1} << kMaxWorkBits) {
      fail("A @ B is too large: ", to_string(product), " with K = ", k, " takes more than 2^",
           kMaxWorkBits, " multiply-adds");
    }
  }
}

}  // namespace

Dims checked_product_shape(const Dims& a, const Dims& b) {
  if (a.size() < 2) fail("A is ", to_string(a), ", but needs at least two axes, M and K");
  if (b.size() < 2) fail("B is ", to_string(b), ", but needs at least two axes, K and N");
  if (a.from_end(1) != b.from_end(2)) {
    fail("A is ", to_string(a), " and B is ", to_string(b), ": A has K = ", a.from_end(1),
         " but B has K = ", b.from_end(2));
  }
  Dims product;
  for (int d = std::max(a.size(), b.size()); d > 2; --d) {
    const std::int64_t in_a = extent_from_end(a, d);
    const std::int64_t in_b = extent_from_end(b, d);
    if (in_a != in_b && in_a != 1 && in_b != 1) {
      fail("A is ", to_string(a), " and B is ", to_string(b), ": batch extents ", in_a, " and ",
           in_b, " do not broadcast");
    }
    product.push_back(in_a == 1 ? in_b : in_a);
  }
  product.push_back(a.from_end(2));
  product.push_back(b.from_end(1));
  return product;
}

Problem::Problem(const Layout& a, const Layout& b, const Layout& c, const Options& options)
    : rank_a(a.shape.size()),
      rank_b(b.shape.size()),
      rank_bias(options.bias ? options.bias->shape.size() : 0) {
  const PerOperand<const Layout*> layouts{&a, &b, &c, options.addend ? &*options.addend : nullptr,
                                          options.bias ? &*options.bias : nullptr};
  for (int operand = 0; operand < kOperandCount; ++operand) {
    const Layout* layout = layouts[operand];
    given[operand] = layout != nullptr;
    arithmetic.dtype[operand] = layout ? layout->dtype : a.dtype;
    if (layout) footprint[operand] = layout->footprint(kOperandNames[operand]);
  }
  const Dims product = checked_product_shape(a.shape, b.shape);
  check_work(product, a.shape.from_end(1));
  check_output_shape(c.shape, product, options.sum_batch);
  check_dtypes(arithmetic.dtype);
  if (!footprint[kC].empty()) require_distinct_elements(c, "C");
  if (options.addend) check_broadcasts_to_output(options.addend->shape, c.shape, kAddend);
  if (options.bias) check_bias_shape(options.bias->shape, c.shape);
  if (!options.addend && options.beta != 0 && options.beta != 1) {
    fail("beta is ", options.beta, ", but there is no addend");
  }

  if (is_integer(a.dtype)) {
    check_whole("alpha", options.alpha);
    check_whole("beta", options.beta);
  }

  arithmetic.alpha = options.alpha;
  arithmetic.beta = options.beta;
  arithmetic.has_addend = options.addend && options.beta != 0;
  arithmetic.has_bias = options.bias.has_value();
  if (!arithmetic.has_addend) footprint[kAddend] = {};
  trans_a = a.is_transposed();
  trans_b = b.is_transposed();

  const auto stride = [&](Operand operand, int distance) -> std::int64_t {
    const bool varies =
        !footprint[operand].empty() && extent_from_end(layouts[operand]->shape, distance) > 1;
    return varies ? layouts[operand]->strides.from_end(distance) : 0;
  };
  m = {product.from_end(2), {stride(kA, 2), 0, stride(kC, 2), stride(kAddend, 2), 0}};
  n = {product.from_end(1),
       {0, stride(kB, 1), stride(kC, 1), stride(kAddend, 1), stride(kBias, 1)}};
  k = {a.shape.from_end(1), {stride(kA, 1), stride(kB, 2), 0, 0, 0}};
  for (int d = product.size(); d > 2; --d) {
    batch.push_back({.axis = {product.from_end(d),
                              {stride(kA, d), stride(kB, d), stride(kC, d), stride(kAddend, d),
                               stride(kBias, d)}},
                     .a_extent = extent_from_end(a.shape, d),
                     .b_extent = extent_from_end(b.shape, d),
                     .bias_extent = options.bias ? extent_from_end(options.bias->shape, d) : 1,
                     .summed = extent_from_end(c.shape, d) != product.from_end(d)});
  }
}

void Problem::check(const Addresses& data) const {
  for (int operand = 0; operand < kOperandCount; ++operand) {
    if (!footprint[operand].empty())
      check_address(data[operand], arithmetic.dtype[operand], kOperandNames[operand]);
  }
}

bool Problem::addend_is_output(const Addresses& data) const {
  const auto same = [](const Axis& axis) { return axis.stride[kAddend] == axis.stride[kC]; };
  return data[kAddend] == data[kC] && arithmetic.dtype[kAddend] == arithmetic.dtype[kC] &&
         same(m) && same(n) &&
         std::all_of(batch.begin(), batch.end(), [&](auto& level) { return same(level.axis); });
}

bool Problem::output_overlaps(Operand input, const Addresses& data) const {
  // Each element of the addend is read once, just before the same element of C is written.
  return overlap(data[input], footprint[input], data[kC], footprint[kC]) &&
         (input != kAddend || !addend_is_output(data));
}

bool Problem::output_overlaps_input(const Addresses& data) const {
  return output_overlaps(kA, data) || output_overlaps(kB, data) || output_overlaps(kBias, data) ||
         output_overlaps(kAddend, data);
}

Problem Problem::with_dense_output() const {
  Problem dense = *this;
  DenseStrides lay_out{kC};
  lay_out(dense.n);
  lay_out(dense.m);
  for (int d = 1; d <= batch.size(); ++d) {
    if (!batch.from_end(d).summed) lay_out(dense.batch.from_end(d).axis);
  }
  dense.footprint[kC] = {0, lay_out.elements * size_of(arithmetic.dtype[kC])};
  return dense;
}

bool Problem::has_dense_output() const {
  const Problem dense = with_dense_output();
  const auto stride = [](const BatchLevel& level) { return level.axis.stride[kC]; };
  return m.stride[kC] == dense.m.stride[kC] && n.stride[kC] == dense.n.stride[kC] &&
         std::ranges::equal(batch, dense.batch, {}, stride, stride);
}

bool Problem::sums_batch() const { return std::ranges::any_of(batch, &BatchLevel::summed); }

Dims Problem::shape(Operand operand) const {
  const bool is_a = operand == kA;
  Dims shape;
  for (int d = (is_a ? rank_a : rank_b) - 2; d > 0; --d) {
    shape.push_back(is_a ? batch.from_end(d).a_extent : batch.from_end(d).b_extent);
  }
  shape.push_back(is_a ? m.extent : k.extent);
  shape.push_back(is_a ? k.extent : n.extent);
  return shape;
}

}  // namespace batchmm
