#include "contenders/batch.hpp"

namespace batchmm::bench {
namespace {

/// The tensor's matrix for the index-th matrix of C.
std::byte* matrix_at(cases::Tensor& tensor, const Dims& c_shape, std::int64_t index) {
  const Layout& layout = tensor.layout();
  std::int64_t offset = 0;
  for (int axis = 3; axis <= layout.shape.size(); ++axis) {
    if (layout.shape.from_end(axis) > 1) {
      offset += index % c_shape.from_end(axis) * layout.strides.from_end(axis);
    }
    index /= c_shape.from_end(axis);
  }
  return tensor.bytes().data() + offset * size_of(layout.dtype);
}

}  // namespace

Batch::Batch(Operands& operands) : size_(operands.c.layout().size() / (operands.m * operands.n)) {
  const Dims& shape = operands.c.layout().shape;
  std::vector<Matrices> all(size_);
  for (std::int64_t index = 0; index < size_; ++index) {
    all[index] = {matrix_at(operands.a, shape, index), matrix_at(operands.b, shape, index),
                  matrix_at(operands.c, shape, index)};
  }
  first_ = all[0];
  if (size_ == 1) return;
  step_a_ = all[1].a - first_.a;
  step_b_ = all[1].b - first_.b;
  step_c_ = all[1].c - first_.c;
  for (std::int64_t index = 2; index < size_; ++index) {
    if (all[index].a - all[index - 1].a != step_a_ || all[index].b - all[index - 1].b != step_b_) {
      uneven_ = std::move(all);
      return;
    }
  }
}

}  // namespace batchmm::bench
