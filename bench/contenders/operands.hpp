#pragma once

#include <cstdint>
#include <optional>

#include "cases/case.hpp"
#include "cases/tensor.hpp"
#include "protocol.hpp"

namespace batchmm::bench {

/// A case's tensors, with the same seeded inputs in every process.
struct Operands {
  explicit Operands(const Entry& entry);

  /// Throws an unsupported Error unless the case is a non-empty C = A @ B in one dtype, which is
  /// all that the peers are asked to do.
  void require_plain_product() const;
  /// The same, and turns a transposed C into C^T = B^T A^T, as a careful user of BLAS would.
  void require_row_major_product();
  /// Whether the case could be over before other threads have joined in.
  [[nodiscard]] bool is_small() const;

  cases::Tensor a;
  cases::Tensor b;
  cases::Tensor c;
  std::optional<cases::Tensor> addend;
  std::optional<cases::Tensor> bias;
  Options options;  ///< With the addresses of `addend` and `bias`.
  DType dtype;      ///< Of A and B.
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;

 private:
  Operands(const cases::Case& problem, const cases::Layouts& layouts, int offset);
};

}  // namespace batchmm::bench
