// Cuts an element-wise pass over strided tensors into pieces that one transfer can move.
#pragma once

#include <vector>

#include "ascend/chips/chip.hpp"
#include "ascend/kernels/params.hpp"

namespace batchmm::ascend {

struct PieceLimits {
  std::int64_t elements;  ///< That UB holds at once,
  std::int64_t granule;   ///< with each row padded to a multiple of this.
};

/// `axes` may come in any order, with strides of any sign. Only the `used` tensors count.
Sweep make_sweep(std::vector<SweepAxis> axes, const std::vector<SweepOperand>& used,
                 const PieceLimits& limits, const Chip& chip);

}  // namespace batchmm::ascend
