#pragma once

#include <cstdint>
#include <optional>

#include "cases/tensor.hpp"
#include "job.hpp"

namespace batchmm::cli {

struct Operands {
  cases::Tensor a;
  cases::Tensor b;
  cases::Tensor c;
  std::optional<cases::Tensor> addend;
  std::optional<cases::Tensor> bias;
  std::optional<cases::Tensor> b_nz;  ///< B again, if the plan takes it in FRACTAL_NZ.
};

/// Reads or generates the inputs, and fills C with NaN. Truncated files and operands that exceed
/// memory are refused before any memory is touched.
Operands load_operands(Job& job, std::uint64_t seed);

}  // namespace batchmm::cli
