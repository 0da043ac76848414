// The form in which every spelling of one product looks the same.
#pragma once

#include <cstdint>

#include "problem/problem.hpp"

namespace batchmm {

/// Nested loops, outermost first.
using Axes = SmallVector<Axis, kMaxRank>;

/// No step that leads here changes which products make up an element of C, or their order.
struct Canonical {
  /// With `keeps_b`, B's matrices stay as they are: neither joined nor swapped with A's.
  explicit Canonical(const Problem& problem, bool keeps_b = false);

  /// Turns the product into its transpose.
  void swap_operands();

  [[nodiscard]] DType dtype() const { return arithmetic.dtype[kA]; }
  [[nodiscard]] const Axis& inner_batch() const { return batch.from_end(1); }
  [[nodiscard]] const Axis& inner_k() const { return k.from_end(1); }
  /// The axis along which A or B has one line for each line of C.
  [[nodiscard]] const Axis& free_axis(Operand operand) const { return operand == kA ? m : n; }

  Arithmetic arithmetic;
  Axes batch;  ///< Never empty.
  Axis m, n;
  Axes k;                    ///< The summed batch axes, then K. Never empty.
  std::int64_t batches = 1;  ///< The product of the extents in `batch`.
  std::int64_t depth = 1;    ///< The product of the extents in `k`.
  bool swapped = false;      ///< This is C^T = B^T A^T: the caller's B is the A here.

 private:
  void fold_batch(bool keeps_b);
  void move_sharing_inward();
};

/// Whether `operand` has its elements side by side along `axis`.
inline bool is_contiguous(const Axis& axis, Operand operand) {
  return axis.extent <= 1 || axis.stride[operand] == 1;
}

}  // namespace batchmm
