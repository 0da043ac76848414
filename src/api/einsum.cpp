#include "batchmm/batchmm.hpp"
#include "einsum/lowering.hpp"
#include "problem/fail.hpp"

namespace batchmm {
namespace {

Options summing(Options options) {
  if (options.addend || options.bias || options.ascend.b_nz)
    fail("einsum takes no addend, no bias and no B in NZ");
  options.sum_batch = true;
  return options;
}

}  // namespace

Dims einsum_shape(std::string_view equation, const Dims& a, const Dims& b) {
  return einsum_lowering::Equation(equation, a, b).output_shape();
}

void einsum(std::string_view equation, const ConstView& a, const ConstView& b, const View& c,
            const Options& options) {
  const einsum_lowering::Product product = einsum_lowering::lower(equation, a, b, c);
  matmul({a.data, product.a}, {b.data, product.b}, {c.data, product.c}, summing(options));
}

Plan einsum_plan(std::string_view equation, const Layout& a, const Layout& b, const Layout& c,
                 const Options& options) {
  const einsum_lowering::Product product = einsum_lowering::lower(equation, a, b, c);
  return {product.a, product.b, product.c, summing(options)};
}

}  // namespace batchmm
