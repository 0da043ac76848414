#include "cases/reference.hpp"

#include <cmath>
#include <type_traits>

#include "cases/cpu_sum.hpp"

namespace batchmm::cases {
namespace {

/// Of the axis at `distance` from the end; an axis that a tensor lacks has extent 1.
std::int64_t extent_of(const Layout& layout, int distance) {
  return distance <= layout.shape.size() ? layout.shape.from_end(distance) : 1;
}

std::int64_t stride_of(const Layout& layout, int distance) {
  return extent_of(layout, distance) == 1 ? 0 : layout.strides.from_end(distance);
}

std::int64_t offset_of(const Layout& layout, const Dims& index) {
  std::int64_t offset = 0;
  for (int distance = 1; distance <= index.size(); ++distance) {
    offset += index.from_end(distance) * stride_of(layout, distance);
  }
  return offset;
}

float flushed(float value) {
  return std::abs(value) < std::numeric_limits<float>::min() ? 0 : value;
}

template <class T>
double cpu_input(T element) {
  if constexpr (std::is_same_v<T, bf16>) return flushed(static_cast<float>(element));
  return static_cast<double>(element);
}

}  // namespace

double element_at(const ConstView& view, const Dims& index) {
  return visit(view.dtype, [&]<class T>(T) {
    return static_cast<double>(static_cast<const T*>(view.data)[offset_of(view, index)]);
  });
}

Reference::Reference(const ConstView& a, const ConstView& b, const Layout& c,
                     const Options& options, const Summation& summation)
    : a_(a),
      b_(b),
      options_(options),
      ascend_(std::get_if<AscendArithmetic>(&summation)),
      gpu_(std::get_if<GpuArithmetic>(&summation)),
      flushes_(!ascend_ && !gpu_ && a.dtype == DType::bf16),
      accumulator_(a.dtype == DType::f64 ? DType::f64 : DType::f32, flushes_),
      output_(c.dtype, flushes_),
      narrows_(size_of(c.dtype) == 2) {
  if (!options.sum_batch || a.shape.from_end(1) == 0) return;
  for (int distance = 3; distance <= std::max(a.shape.size(), b.shape.size()); ++distance) {
    const std::int64_t extent = extent_of(extent_of(a, distance) == 1 ? b : a, distance);
    if (extent == 1 || extent_of(c, distance) != 1) continue;
    summed_.push_back({extent, stride_of(a, distance), stride_of(b, distance)});
    runs_ *= extent;
  }
}

bool Reference::starts_at_bias() const {
  const bool has_addend = options_.addend && options_.beta != 0;
  return ascend_ && options_.bias && options_.alpha == 1 && !has_addend && runs_ == 1;
}

template <class T>
Outcomes Reference::sum_at(const Dims& index) const {
  if (gpu_) {
    return add_up<T>(GpuSum(*gpu_), index,
                     [](T element) { return Wide{static_cast<double>(element)}; });
  }
  if (!ascend_) {
    using Real = std::conditional_t<std::is_same_v<T, double>, Wide, double>;
    return add_up<T>(CpuSum<Real>(), index, [](T element) { return Real{cpu_input(element)}; });
  }
  const double start = starts_at_bias() ? element_at(*options_.bias, index) : 0;
  return add_up<T>(AscendSum(a_.dtype, *ascend_, start), index, [&](T element) {
    if constexpr (std::is_same_v<T, float>)
      element = ascend_->hf32 ? rounded_to_hf32(element) : element;
    return static_cast<double>(element);
  });
}

template <class T, class Sum, class Input>
Outcomes Reference::add_up(Sum sum, const Dims& index, Input input) const {
  Dims row = index;
  Dims column = index;
  row.from_end(1) = 0;
  column.from_end(2) = 0;
  const std::int64_t row_offset = offset_of(a_, row);
  const std::int64_t column_offset = offset_of(b_, column);
  const std::int64_t a_step = stride_of(a_, 1);
  const std::int64_t b_step = stride_of(b_, 2);
  const T* a = static_cast<const T*>(a_.data);
  const T* b = static_cast<const T*>(b_.data);

  for (std::int64_t run = 0; run < runs_; ++run) {
    std::int64_t a_start = row_offset;
    std::int64_t b_start = column_offset;
    std::int64_t rest = run;
    for (const SummedAxis& axis : summed_) {
      a_start += rest % axis.extent * axis.a_stride;
      b_start += rest % axis.extent * axis.b_stride;
      rest /= axis.extent;
    }
    sum.add(a_.shape.from_end(1), [=](std::int64_t k) {
      return input(a[a_start + k * a_step]) * input(b[b_start + k * b_step]);
    });
  }
  return sum.outcomes(accumulator_);
}

Wide Reference::as_accumulator(double value) const {
  if (a_.dtype == DType::f64) return value;
  const auto single = static_cast<float>(value);
  return flushes_ ? flushed(single) : single;
}

Outcomes Reference::at(const Dims& index) const {
  Outcomes result = visit(a_.dtype, [&]<class T>(T) { return sum_at<T>(index); });
  // Rounding first rules out a finite result for a sum beyond the accumulator's range.
  result = result.fma(1, 0, accumulator_);
  if (options_.alpha != 1) result = result.fma(as_accumulator(options_.alpha), 0, accumulator_);
  if (options_.addend && options_.beta != 0) {
    const Wide addend = as_accumulator(element_at(*options_.addend, index));
    Wide scaled = as_accumulator(options_.beta) * addend;
    // The vector cores round this product before they add it.
    if (ascend_) scaled = as_accumulator(static_cast<double>(scaled));
    // cuBLAS may or may not.
    if (gpu_) result.widen(accumulator_.relative * std::abs(scaled));
    result = result.fma(1, scaled, accumulator_);
  }
  if (options_.bias && !starts_at_bias()) {
    result = result.fma(1, as_accumulator(element_at(*options_.bias, index)), accumulator_);
  }
  return narrows_ ? result.fma(1, 0, output_) : result;
}

}  // namespace batchmm::cases
