// What every estimate of cycles is built from.
#pragma once

#include <cmath>
#include <initializer_list>

#include "cuda/rules/context.hpp"

namespace batchmm::cuda {

/// Multiply-adds in a cycle of one multiprocessor.
inline double scalar_rate(const Context& context) {
  const double f32 = context.gpu.capability == 80 ? 64 : 128;
  return input_dtype(context.product) == DType::f64 ? f32 / context.gpu.f64_slowdown : f32;
}
inline double tensor_rate(const Gpu& gpu) {
  return gpu.capability == 80 ? 1024 : gpu.capability == 90 || gpu.capability == 100 ? 2048 : 512;
}

/// Limits overlap, but not perfectly: the time is a little above the greatest.
inline double overlapped(std::initializer_list<double> limits) {
  double sum = 0;
  for (const double limit : limits) sum += limit * limit * limit * limit;
  return std::sqrt(std::sqrt(sum));
}

}  // namespace batchmm::cuda
