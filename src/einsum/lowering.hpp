// Any two-operand equation is one batched product over the same memory: a diagonal is a sum of
// strides, and the indices beyond one each for M, N and K are batch axes, broadcast or summed.
#pragma once

#include "einsum/equation.hpp"

namespace batchmm::einsum_lowering {

/// To be multiplied with `sum_batch`.
struct Product {
  Layout a, b, c;
};

/// Throws Error unless `c` has the equation's shape.
Product lower(std::string_view text, const Layout& a, const Layout& b, const Layout& c);

}  // namespace batchmm::einsum_lowering
