#pragma once

#include <vector>

#include "cases/tensor.hpp"

namespace batchmm::cases {

inline Tensor tensor_of(DType dtype, const Dims& shape, const std::vector<double>& values) {
  Tensor tensor(Layout(dtype, shape));
  visit(dtype, [&]<class T>(T) {
    T* element = static_cast<T*>(tensor.data());
    for (const double value : values) *element++ = static_cast<T>(value);
  });
  return tensor;
}

}  // namespace batchmm::cases
