// `base`: any product as calls of cuBLAS's strided-batched GEMM.
#pragma once

#include <array>
#include <optional>

#include "cuda/passes.hpp"

namespace batchmm::cuda {

/// How cuBLAS finds the elements of a matrix.
struct BlasMatrix {
  bool along_k;
  std::int64_t leading;  ///< The elements from one line to the next.
};

struct BlasCalls {
  /// The product has something to sum, and elements in C.
  BlasCalls(const Canonical& given, const Gpu& gpu);

  [[nodiscard]] BlasMatrix matrix(Operand operand) const;
  [[nodiscard]] std::int64_t count() const;

  /// As cuBLAS sees it. Each call covers its innermost batch axis, and its innermost K.
  Canonical product;
  /// For an operand with no contiguous axis, or whose lines overlap or go backwards.
  std::array<std::optional<Pass>, 2> gather;
  std::array<std::int64_t, 2> gathered_bytes{};
  /// Puts the addend or the bias in C, for cuBLAS to scale by `beta` and add.
  std::optional<Pass> fill;
  double beta = 0;
  /// If cuBLAS cannot write C or round as the product asks, it writes sums, and this does the rest.
  std::optional<Pass> finish;
};

}  // namespace batchmm::cuda
