// One half of the machine's limit: the case's multiply-adds, issued from registers.
#include "contenders/limit.hpp"

namespace batchmm::bench {
namespace {

// Independent sums: enough to hide the latency (at most 6 cycles, on each of 2 pipes), and few
// enough to stay in registers, of which AVX2 has 16 and AVX-512 and NEON 32.
constexpr int kSums = kVectorBytes == 32 ? 12 : 24;

/// Applies `instruction`, which does `width` multiply-adds, until the case's are done.
template <class Instruction>
std::vector<Way> ways_of(const std::string& name, const Operands& operands, int width,
                         Instruction instruction) {
  // Not C's own shape, which lacks the batch axes that are summed.
  const Dims shape = product_shape(operands.a.layout().shape, operands.b.layout().shape);
  const std::int64_t multiply_adds = Layout(operands.dtype, shape).size() * operands.k;
  std::vector<Way> ways;
  add_limit_ways(ways, name, operands, [=](int /*thread*/, int threads) {
    // The compiler may neither know these values nor find two sums equal.
    volatile float unknown = 0.3F;
    const Vector factor = Vector{} + unknown;
    Vector sums[kSums];
#pragma GCC unroll kSums
    for (Vector& sum : sums) sum = Vector{} + unknown;
    for (std::int64_t left = multiply_adds / (width * kSums * threads); left > 0; --left) {
#pragma GCC unroll kSums
      for (Vector& sum : sums) sum = instruction(sum, factor);
    }
#pragma GCC unroll kSums
    for (const Vector& sum : sums) keep(sum);
  });
  return ways;
}

}  // namespace

std::string contender_version() { return vector_width(); }

std::vector<Way> contender_ways(Operands& operands, std::string_view /*variant*/) {
#if defined(__AVX512BF16__)
  if (operands.dtype == DType::bf16) {
    return ways_of("bf16 dot product", operands, kVectorBytes / 2, [](Vector sum, Vector x) {
      return _mm512_dpbf16_ps(sum, reinterpret_cast<__m512bh>(x), reinterpret_cast<__m512bh>(x));
    });
  }
#endif
  // 16-bit types are summed in f32. An f64 instruction issues like an f32 one, on half the lanes.
  const int width = kVectorBytes / (operands.dtype == DType::f64 ? 8 : 4);
  return ways_of("multiply-add", operands, width, [](Vector sum, Vector x) { return sum * x + x; });
}

}  // namespace batchmm::bench
