#pragma once

#include <memory>
#include <optional>

#include "cuda/blas_calls.hpp"
#include "plan/walk.hpp"

namespace batchmm::cuda {

/// A pure function of its arguments, so it can be made for any GPU on any machine.
struct Plan {
  /// Throws Error for integers, or if a forced strategy cannot do the problem.
  Plan(const Problem& problem, const Gpu& gpu, bool may_use_tf32, std::optional<Strategy> forced);

  /// The GPU's memory that a run borrows, apart from cuBLAS's own workspace.
  [[nodiscard]] std::int64_t workspace_bytes() const;
  /// The most additions that a product passes through on its way into a sum.
  [[nodiscard]] std::int64_t sum_depth() const;

  Gpu gpu;
  Canonical product;
  Choice choice;
  Tiling tiling;                          ///< Unused with `blas`.
  std::shared_ptr<const BlasCalls> blas;  ///< Null if kernels of our own do the product.
  bool tf32 = false;                      ///< cuBLAS may round f32 inputs to 10 fraction bits.
};

}  // namespace batchmm::cuda
