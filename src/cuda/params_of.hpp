#pragma once

#include "cuda/tiling.hpp"

namespace batchmm::cuda {

/// One launch, as its kernel takes it. `data` is in the product's order, swapped or not.
Params params_of(const Canonical& product, const Tiling& tiling, const Geometry& geometry,
                 const Addresses& data);

}  // namespace batchmm::cuda
