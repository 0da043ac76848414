// A checked product, as the caller spelled it. Every target plans from this.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "batchmm/options.hpp"
#include "batchmm/view.hpp"
#include "problem/layout.hpp"
#include "problem/operand.hpp"

namespace batchmm {

template <class T>
using PerOperand = std::array<T, kOperandCount>;

inline constexpr PerOperand<std::string_view> kOperandNames{"A", "B", "C", "addend", "bias"};

/// The tensors of one run. Only C's is written; an operand that is not read has null.
using Addresses = PerOperand<char*>;

/// One loop of the product.
struct Axis {
  std::int64_t extent;
  /// In elements. 0 for an operand that lacks the axis, is broadcast along it or is empty.
  PerOperand<std::int64_t> stride;
};

/// Makes `operand` dense along the axes that it is called with, from the innermost out.
struct DenseStrides {
  void operator()(Axis& axis) {
    axis.stride[operand] = axis.extent > 1 ? elements : 0;
    elements *= axis.extent;
  }

  Operand operand;
  std::int64_t elements = 1;
};

struct BatchLevel {
  Axis axis;
  std::int64_t a_extent, b_extent,
      bias_extent;  ///< Before broadcasting; 1 where the operand lacks the level.
  bool summed;
};

/// The element types, and what happens to a sum on its way to C.
struct Arithmetic {
  PerOperand<DType> dtype;
  double alpha, beta;
  bool has_addend;  ///< False with beta = 0.
  bool has_bias;

  [[nodiscard]] bool has_epilogue() const { return alpha != 1 || has_addend || has_bias; }
};

struct Problem {
  /// Throws Error unless the layouts and options describe a product.
  Problem(const Layout& a, const Layout& b, const Layout& c, const Options& options);

  /// Throws Error for an address that is null or misaligned.
  void check(const Addresses& data) const;
  /// Whether writing C could change an element of `input`, or of any, that is still to be read.
  [[nodiscard]] bool output_overlaps(Operand input, const Addresses& data) const;
  [[nodiscard]] bool output_overlaps_input(const Addresses& data) const;
  /// Whether each element of the addend is the same element of C.
  [[nodiscard]] bool addend_is_output(const Addresses& data) const;
  /// The same product, written to a dense row-major C.
  [[nodiscard]] Problem with_dense_output() const;
  [[nodiscard]] bool has_dense_output() const;
  [[nodiscard]] bool sums_batch() const;
  /// The logical shape of A or B.
  [[nodiscard]] Dims shape(Operand operand) const;

  Arithmetic arithmetic;
  SmallVector<BatchLevel, kMaxRank> batch;  ///< Outermost first.
  Axis m, n, k;
  int rank_a, rank_b, rank_bias;
  bool trans_a, trans_b;
  PerOperand<bool> given;
  PerOperand<Footprint> footprint;  ///< Empty for an operand that is not read.
};

/// The broadcast batch axes of A and B, then M and N.
Dims checked_product_shape(const Dims& a, const Dims& b);

}  // namespace batchmm
