#pragma once

#include "cuda/blas_calls.hpp"
#include "cuda/run/queue.hpp"

namespace batchmm::cuda {

/// With `c_is_addend`, C already holds the addend.
void run_blas(Queue& queue, const BlasCalls& calls, bool tf32, const Addresses& data,
              bool c_is_addend);

}  // namespace batchmm::cuda
