// The cycles of `base`. The constants are fitted to the times of cuBLAS 13 on an H100, as
// docs/cuda.md describes.
#include <algorithm>

#include "cuda/rules/costs.hpp"
#include "cuda/rules/rates.hpp"
#include "plan/indexing.hpp"

namespace batchmm::cuda {
namespace {

constexpr double kSetUpCycles = 5200;
constexpr double kCallCycles = 11000;
// Where the estimates are close, cuBLAS is the safer choice.
constexpr double kBenefitOfDoubt = 0.97;

/// One kind of cuBLAS's kernels.
struct Family {
  std::int64_t side, depth;  ///< It pads a matrix to these; one above 64, to twice the side.
  double epilogue_depth;     ///< Finishing an element costs as much as this much of K.
  double matrix_cycles;      ///< Of a multiprocessor, for each matrix whatever its size.
  double latency;            ///< Of each term of a sum.
  double of_peak, of_memory;
};

constexpr Family kScalar{32, 8, 26, 100, 35, 0.7, 0.75};
constexpr Family kDouble{32, 8, 26, 580, 13, 0.82, 0.89};
// On tensor cores, by the alignment of the lines in bytes.
constexpr Family kAlignedTo16{64, 32, 65, 490, 3.5, 0.72, 0.9};
constexpr Family kAlignedTo4{32, 32, 65, 5, 14, 0.18, 0.58};
constexpr Family kAlignedTo2{32, 32, 65, 320, 25, 0.12, 0.43};
// A matrix times a vector.
constexpr Family kScaledLines{16, 8, 26, 220, 1.7, 0.11, 0.92};
constexpr Family kDotProducts{16, 8, 26, 80, 1.7, 0.029, 0.77};
constexpr Family kHalfVector{16, 8, 65, 120, 0.7, 0.12, 0.92};
constexpr Family kUnalignedHalfVector{16, 8, 65, 120, 2.9, 0.19, 0.52};

bool has_vector(const Canonical& product) {
  return std::min(product.m.extent, product.n.extent) == 1;
}

bool uses_tensor_cores(const Context& context) {
  return (element_bytes(context.product, kB) == 2 || context.tf32) && !has_vector(context.product);
}

const Family& family_of(const Context& context, const BlasCalls& calls) {
  const std::int64_t size = element_bytes(calls.product, kB);
  if (has_vector(calls.product)) {
    const BlasMatrix matrix = calls.matrix(calls.product.m.extent == 1 ? kB : kA);
    if (size > 2) return matrix.along_k ? kDotProducts : kScaledLines;
    return matrix.leading * size % kVectorBytes == 0 ? kHalfVector : kUnalignedHalfVector;
  }
  if (!uses_tensor_cores(context)) return size == 8 ? kDouble : kScalar;
  const std::int64_t leading_bytes =
      size * (calls.matrix(kA).leading | calls.matrix(kB).leading | calls.matrix(kC).leading);
  if (leading_bytes % kVectorBytes == 0) return kAlignedTo16;
  return leading_bytes % 4 == 0 ? kAlignedTo4 : kAlignedTo2;
}

double peak_rate(const Context& context) {
  const std::int64_t size = element_bytes(context.product, kB);
  if (uses_tensor_cores(context)) return tensor_rate(context.gpu) * 2 / size;
  const bool has_f64_tensor_cores = size == 8 && context.gpu.f64_slowdown == 2;
  return scalar_rate(context) * (has_f64_tensor_cores ? 2 : 1);
}

// The operand's own, however often they are read.
double distinct_bytes(const Canonical& product, Operand operand) {
  auto bytes = static_cast<double>(element_bytes(product, operand));
  const auto count = [&](const Axis& axis) {
    bytes *= axis.stride[operand] == 0 ? 1 : axis.extent;
  };
  count(product.m);
  count(product.n);
  std::ranges::for_each(product.batch, count);
  std::ranges::for_each(product.k, count);
  return bytes;
}

double estimate(const Gpu& gpu, const std::optional<Pass>& pass) {
  if (!pass) return 0;
  return estimate({pass->product, gpu, false}, pass->tiling, Geometry(pass->product, pass->tiling));
}

}  // namespace

double estimate(const Context& context, const BlasCalls& calls) {
  const Canonical& product = calls.product;
  const Gpu& gpu = context.gpu;
  const Family& family = family_of(context, calls);
  const std::int64_t m = product.m.extent;
  const std::int64_t n = product.n.extent;
  const std::int64_t k = product.inner_k().extent;
  const std::int64_t batch = product.inner_batch().extent;
  const auto padded = [&](std::int64_t extent) -> double {
    return extent == 1 ? 1 : round_up(extent, extent <= 64 ? family.side : 2 * family.side);
  };
  const double matrix_cycles =
      family.matrix_cycles + padded(m) * padded(n) *
                                 (round_up(k, family.depth) + family.epilogue_depth) /
                                 (family.of_peak * peak_rate(context));
  // Only a single matrix has its K split, into sums of about a thousand terms, at half the rate.
  const bool splits_k = batch == 1 && k > std::max(m, n);
  const double terms = batch == 1 ? std::min<double>(k, 1000) : k;

  const double bytes = distinct_bytes(product, kA) + distinct_bytes(product, kB) +
                       distinct_bytes(product, kC) * (calls.fill ? 2 : 1);
  const auto count = static_cast<double>(calls.count());
  const double cycles =
      kSetUpCycles + count * kCallCycles +
      overlapped({bytes / (family.of_memory * gpu.bytes_per_cycle),
                  count * batch * matrix_cycles * (splits_k ? 2 : 1) / gpu.multiprocessors,
                  count * terms * family.latency});
  return kBenefitOfDoubt * cycles + estimate(gpu, calls.gather[kA]) +
         estimate(gpu, calls.gather[kB]) + estimate(gpu, calls.fill) + estimate(gpu, calls.finish);
}

}  // namespace batchmm::cuda
