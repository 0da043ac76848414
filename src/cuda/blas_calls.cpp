#include "cuda/blas_calls.hpp"

#include <algorithm>

namespace batchmm::cuda {
namespace {

std::optional<std::int64_t> leading(const Axis& inner, const Axis& outer, Operand operand) {
  const std::int64_t distance = outer.extent == 1 ? inner.extent : outer.stride[operand];
  if (!is_contiguous(inner, operand) || distance < inner.extent) return std::nullopt;
  return distance;
}

std::optional<BlasMatrix> readable(const Canonical& product, Operand operand) {
  if (operand == kC) {
    const auto distance = leading(product.n, product.m, kC);
    return distance ? std::optional(BlasMatrix{false, *distance}) : std::nullopt;
  }
  const Axis& across = product.free_axis(operand);
  const Axis& k = product.inner_k();
  const bool preferred = lies_along_k(product, operand);
  for (const bool along_k : {preferred, !preferred}) {
    if (const auto distance = leading(along_k ? k : across, along_k ? across : k, operand))
      return BlasMatrix{along_k, *distance};
  }
  return std::nullopt;
}

// cuBLAS adds one term, which it reads from C. With alpha = 0 it reads neither A nor B, where the
// product's NaNs must still show.
bool can_finish_itself(const Canonical& product) {
  const Arithmetic& arithmetic = product.arithmetic;
  const auto fits_c = [&](Operand term) {
    return element_bytes(product, term) <= element_bytes(product, kC);
  };
  return readable(product, kC) && product.k.size() == 1 &&
         static_cast<float>(arithmetic.alpha) != 0 &&
         !(arithmetic.has_addend && arithmetic.has_bias) &&
         (!arithmetic.has_addend ||
          (fits_c(kAddend) && static_cast<float>(arithmetic.beta) != 0)) &&
         (!arithmetic.has_bias || fits_c(kBias));
}

// The longest batch axis that goes forwards makes the fewest calls.
void choose_strided_axis(Canonical& product) {
  const auto length = [](const Axis& axis) {
    return std::min({axis.stride[kA], axis.stride[kB], axis.stride[kC]}) < 0 ? 0 : axis.extent;
  };
  Axis* longest = std::ranges::max_element(product.batch, {}, length);
  if (length(*longest) == 0) return product.batch.push_back({1, {}});
  std::rotate(longest, longest + 1, product.batch.end());
}

}  // namespace

BlasCalls::BlasCalls(const Canonical& given, const Gpu& gpu) : product(given) {
  const Arithmetic& arithmetic = given.arithmetic;
  if (!can_finish_itself(given)) {
    finish = finishing(given, 1, gpu);
    product = to_sums(given);
  } else if (arithmetic.has_addend || arithmetic.has_bias) {
    fill = filling(given, gpu);
    beta = arithmetic.has_addend ? arithmetic.beta : 1;
  }
  for (const Operand operand : {kA, kB}) {
    if (!readable(product, operand))
      gather.at(operand) = gathering(product, operand, gpu, gathered_bytes.at(operand));
  }
  choose_strided_axis(product);
}

BlasMatrix BlasCalls::matrix(Operand operand) const { return readable(product, operand).value(); }

std::int64_t BlasCalls::count() const {
  return product.batches / product.inner_batch().extent *
         (product.depth / product.inner_k().extent);
}

}  // namespace batchmm::cuda
