// What the handles of operands stand for. Each holds what the program said, unchecked.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "aclnn/acl_meta.h"

namespace batchmm::aclnn {

using Numbers = std::vector<std::int64_t>;

struct Tensor {
  Numbers shape, strides, storage;
  std::int64_t offset;
  int dtype, format;
  std::atomic<void*> data;
};

struct Scalar {
  int dtype;
  std::uint64_t bits;
};

struct IntArray {
  Numbers values;
};

struct TensorList {
  std::vector<const aclTensor*> members;
};

/// An array for the caller to release with delete[].
void hand_over(const Numbers& numbers, std::int64_t** values, std::uint64_t* count);

}  // namespace batchmm::aclnn
