#include "support/reference.hpp"

#include <cmath>
#include <type_traits>
#include <vector>

#include "support/tensor.hpp"

namespace batchmm::test {
namespace {

// One step of arithmetic for inputs of type T. bf16's flushing is spelled out, and takes nothing
// from the CPU's modes, so that every CPU is held to one definition.
template <class T, class Sum>
Sum multiply_add(Sum a, Sum b, Sum sum) {
  if constexpr (std::is_same_v<T, bf16>) {
    constexpr Sum kLeast = 0x1p-126;
    for (Sum* input : {&a, &b, &sum}) *input = std::abs(*input) < kLeast ? *input * 0 : *input;
    const Sum result = std::fma(a, b, sum);
    if (std::abs(result) != kLeast) return std::abs(result) < kLeast ? result * 0 : result;
    // Subnormals are coarser, so see whether rounding to all 24 bits would have come up so far.
    return std::abs(std::fma(2 * a, b, 2 * sum)) < 2 * kLeast ? result * 0 : result;
  }
  return std::fma(a, b, sum);
}

template <class T, class Sum>
Sum add(Sum x, Sum y) {
  return multiply_add<T>(Sum{1}, x, y);
}

template <class T, class Sum>
Sum round_factor(double factor) {
  const bool flushed = std::is_same_v<T, bf16> && std::abs(factor) < 0x1p-126 - 0x1p-151;
  return static_cast<Sum>(flushed ? factor * 0 : factor);
}

template <class T, class Sum>
Sum ordered_dot(const std::vector<Sum>& a, const std::vector<Sum>& b) {
  const bool odd_first = std::is_same_v<T, bf16>;
  constexpr std::size_t kBlock = 256;
  constexpr std::size_t kSpan = 16 * kBlock;
  const std::size_t depth = a.size();
  Sum total = 0;
  for (std::size_t span = 0; span < depth; span += kSpan) {
    Sum span_sum = 0;
    for (std::size_t block = span; block < std::min(span + kSpan, depth); block += kBlock) {
      Sum block_sum = 0;
      for (std::size_t step = block; step < std::min(block + kBlock, depth); ++step) {
        const std::size_t k = odd_first && (step ^ 1) < depth ? step ^ 1 : step;
        block_sum = multiply_add<T>(a[k], b[k], block_sum);
      }
      span_sum = add<T>(span_sum, block_sum);
    }
    total = add<T>(total, span_sum);
  }
  return total == 0 ? 0 : total;
}

template <class T>
void multiply(const ConstView& a, const ConstView& b, const View& c, const Options& options) {
  using Sum = std::conditional_t<std::is_same_v<T, double>, double, float>;
  // The axes that each element of C is summed over, apart from K; the others have extent 1.
  Dims summed = product_shape(a.shape, b.shape);
  for (int d = 1; d <= c.shape.size(); ++d) {
    if (c.shape.from_end(d) == summed.from_end(d)) summed.from_end(d) = 1;
  }
  std::vector<Sum> row;
  std::vector<Sum> column;
  for_each_index(c.shape, [&](const Dims& element) {
    row.clear();
    column.clear();
    for_each_index(summed, [&](const Dims& term) {
      Dims in_a = term;
      for (int d = 1; d <= element.size(); ++d) in_a.from_end(d) += element.from_end(d);
      Dims in_b = in_a;
      in_a.from_end(1) = in_b.from_end(2) = 0;
      const std::int64_t a_offset = offset_of(a, in_a);
      const std::int64_t b_offset = offset_of(b, in_b);
      for (std::int64_t k = 0; k < a.shape.from_end(1); ++k) {
        row.push_back(
            static_cast<Sum>(static_cast<const T*>(a.data)[a_offset + k * a.strides.from_end(1)]));
        column.push_back(
            static_cast<Sum>(static_cast<const T*>(b.data)[b_offset + k * b.strides.from_end(2)]));
      }
    });
    Sum value =
        multiply_add<T>(round_factor<T, Sum>(options.alpha), ordered_dot<T>(row, column), -Sum{});
    if (options.addend && options.beta != 0) {
      value = multiply_add<T>(round_factor<T, Sum>(options.beta),
                              static_cast<Sum>(get(*options.addend, element)), value);
    }
    if (options.bias) value = add<T>(value, static_cast<Sum>(get(*options.bias, element)));
    set(c, element, value);
  });
}

}  // namespace

void reference_matmul(const ConstView& a, const ConstView& b, const View& c,
                      const Options& options) {
  visit(a.dtype, [&]<class T>(T) { multiply<T>(a, b, c, options); });
}

}  // namespace batchmm::test
