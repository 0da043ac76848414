// Estimates of a product's time, in cycles. They serve only to rank tilings and strategies.
#pragma once

#include "cuda/blas_calls.hpp"
#include "cuda/rules/context.hpp"

namespace batchmm::cuda {

/// Of one launch, and of the reduction that follows if K is split. It must fit the GPU.
double estimate(const Context& context, const Tiling& tiling, const Geometry& geometry);
double estimate(const Context& context, const BlasCalls& calls);

}  // namespace batchmm::cuda
