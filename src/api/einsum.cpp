#include "batchmm/batchmm.hpp"
#include "einsum/lowering.hpp"
#include "problem/fail.hpp"

namespace batchmm {

Dims einsum_shape(std::string_view equation, const Dims& a, const Dims& b) {
  return einsum_lowering::Equation(equation, a, b).output_shape();
}

void einsum(std::string_view equation, const ConstView& a, const ConstView& b, const View& c,
            const Options& options) {
  if (options.addend || options.bias || options.ascend.b_nz)
    fail("einsum takes no addend, no bias and no B in NZ");
  const einsum_lowering::Product product = einsum_lowering::lower(equation, a, b, c);
  Options summing = options;
  summing.sum_batch = true;
  matmul({a.data, product.a}, {b.data, product.b}, {c.data, product.c}, summing);
}

}  // namespace batchmm
