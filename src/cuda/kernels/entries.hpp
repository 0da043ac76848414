#pragma once

#include "cuda/kernels/params.hpp"

namespace batchmm::cuda {

/// What cudaLaunchKernel() takes; null if T has no such kernel. Its one argument is a Params.
template <class T>
const void* entry_point(Kernel kernel);

}  // namespace batchmm::cuda
