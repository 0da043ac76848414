// From a plan to what its kernel is told: strides in GM, and addresses in the core's buffers.
#pragma once

#include "ascend/kernels/params.hpp"
#include "ascend/plan.hpp"

namespace batchmm::ascend {

/// As in CubeParams. Strict fp32 is summed in pieces where CANN's kernels do so, which limits
/// rounding error.
std::int64_t sum_length(const Plan& plan);

/// For a plan that uses the cube. The addresses mean something only if buffer_use() shows a fit.
CubeParams cube_params(const Plan& plan);
OuterProductParams outer_product_params(const Plan& plan);
ZeroParams zero_params(const Plan& plan);

/// The elements of one matrix in FRACTAL_NZ, given its extents as it is stored.
constexpr std::int64_t nz_elements(std::int64_t rows, std::int64_t columns,
                                   std::int64_t element_bytes) {
  return padded(rows) * round_up(columns, kBlockBytes / element_bytes);
}

}  // namespace batchmm::ascend
