// The reference is close to the exact product, and the documented arithmetic gives known values.
#include <bit>
#include <cmath>
#include <limits>

#include "support/float_mode.hpp"
#include "support/oracle.hpp"
#include "support/reference.hpp"

namespace batchmm::test {
namespace {

BATCHMM_TEST_EACH_DTYPE(Numerics);

#ifdef __aarch64__
using Exact = long double;
#else
using Exact = __float128;
#endif

// The bound of docs/numerics.md, against sums in 113 bits.
TEST_P(Numerics, ReferenceIsWithinTheStatedBound) {
  const double sum_roundoff = dtype == DType::f64 ? 0x1p-53 : 0x1p-24;
  const double output_roundoff = dtype == DType::bf16 ? 0x1p-8 : dtype == DType::f16 ? 0x1p-11 : 0;
  const double output_underflow = dtype == DType::f16 ? 0x1p-25 : 0;
  for (const std::int64_t k : {1, 2, 7, 256, 257, 1000, 4097, 30000}) {
    Tensor a(Layout(dtype, {4, k}));
    Tensor b(Layout(dtype, {k, 5}));
    const Tensor c(Layout(dtype, {4, 5}));
    a.randomize(random);
    reference_matmul(a, b.randomize(random), c, {});
    const std::int64_t blocks = ceil_div(k, 256);
    const double roundings = std::min<std::int64_t>(k, 256) + std::min<std::int64_t>(blocks, 16) -
                             1 + ceil_div(k, 4096) - 1;
    const double gamma = roundings * sum_roundoff / (1 - roundings * sum_roundoff);
    for_each_index(c.view().shape, [&](const Dims& index) {
      Exact exact = 0;
      double magnitude = 0;
      for (std::int64_t i = 0; i < k; ++i) {
        const Exact product = Exact{get(a, {index[0], i})} * get(b, {i, index[1]});
        exact += product;
        magnitude += std::abs(static_cast<double>(product));
      }
      const double sum_bound = gamma * magnitude;
      const double bound = sum_bound +
                           output_roundoff * (std::abs(static_cast<double>(exact)) + sum_bound) +
                           output_underflow;
      EXPECT_LE(std::abs(static_cast<double>(get(c, index) - exact)), bound) << "K = " << k;
    });
  }
}

// Sums `terms`, given as (position, value), through the library.
template <class T>
float sum_of(std::int64_t k, std::initializer_list<std::pair<int, double>> terms) {
  std::vector<T> a(k, T(0));
  const std::vector<T> ones(k, T(1));
  for (const auto& [position, value] : terms) a[position] = T(value);
  float sum = 0;
  matmul({a, {1, k}}, {ones, {k, 1}}, {&sum, {1, 1}});
  return sum;
}

// Added to 2^24, a 1 is lost and a 2 is not, so each result shows which terms met first.
TEST(Order, IsBlocksOf256InSpansOf4096) {
  constexpr float kBig = 0x1p24;
  EXPECT_EQ(sum_of<float>(9000, {{0, kBig}, {254, 1}, {255, 1}}), kBig);
  EXPECT_EQ(sum_of<float>(9000, {{0, kBig}, {255, 1}, {256, 1}}), kBig);
  EXPECT_EQ(sum_of<float>(9000, {{0, kBig}, {256, 1}, {511, 1}}), kBig + 2);
  EXPECT_EQ(sum_of<float>(9000, {{0, kBig}, {2048, 1}, {4095, 1}}), kBig);
  EXPECT_EQ(sum_of<float>(9000, {{0, kBig}, {4096, 1}, {8191, 1}}), kBig + 2);
  EXPECT_EQ(sum_of<float>(9000, {{0, kBig}, {4096, 1}, {8192, 1}}), kBig);
}

TEST(Order, TakesTheOddBf16OfAPairFirst) {
  EXPECT_EQ(sum_of<bf16>(4, {{0, 1}, {2, 0x1p24}, {3, 1}}), 0x1p24F + 2);
  EXPECT_EQ(sum_of<float>(4, {{0, 1}, {2, 0x1p24}, {3, 1}}), 0x1p24F);
}

TEST(Subnormals, AreFlushedOnlyForBf16) {
  EXPECT_EQ(sum_of<bf16>(2, {{0, 0x1p-130}}), 0);
  EXPECT_EQ(sum_of<float>(2, {{0, 0x1p-140}}), 0x1p-140F);
  EXPECT_EQ(sum_of<f16>(2, {{0, 0x1p-24}}), 0x1p-24F);
}

// Just below the least normal number, one of these sums rounds up to it and the other does not.
// Arm's own flushing would take both.
TEST(Subnormals, BlocksOrSpansThatNearlyCancelGivePositiveZero) {
  for (const std::int64_t k : {512, 8192}) {
    Tensor a(Layout(DType::bf16, {3, k}));
    Tensor b(Layout(DType::bf16, {k, 2}));
    set(a.fill(0), {1, 0}, 0x1.8p-126);
    set(a, {1, k - 1}, -0x1.cp-126);
    EXPECT_TRUE(all_strategies_match(a, b.fill(1), {DType::bf16, {3, 2}}));
  }
}

TEST(Subnormals, AreJudgedAfterRounding) {
  constexpr double kLeast = 0x1p-126;
  for (const auto& [shortfall, expected] : {std::pair(0x1p-152, kLeast), {0x1p-150, 0}}) {
    const std::vector a{bf16(-0x1p-100), bf16(kLeast)};
    const std::vector b{bf16(shortfall * 0x1p100), bf16(1)};
    float c = 1;
    matmul({a, {1, 2}}, {b, {2, 1}}, {&c, {1, 1}});
    EXPECT_EQ(c, expected);
    EXPECT_TRUE(all_strategies_match({a, {1, 2}}, {b, {2, 1}}, {DType::f32, {1, 1}}));

    // The same with the addend, and in rounding alpha.
    const float negative = -0x1p-100F;
    matmul({&a[1], {1, 1}}, {&b[1], {1, 1}}, {&c, {1, 1}},
           {.beta = shortfall * 0x1p100, .addend = {{&negative, {1, 1}}}});
    EXPECT_EQ(c, expected);
    matmul({&b[1], {1, 1}}, {&b[1], {1, 1}}, {&c, {1, 1}}, {.alpha = kLeast - shortfall});
    EXPECT_EQ(c, expected);
  }
}

TEST(Subnormals, AnUnderflowLeavesAnAddendInPlaceAddedOnce) {
  const bf16 tiny(0x1p-100);
  float c = 3;
  matmul({&tiny, {1, 1}}, {&tiny, {1, 1}}, {&c, {1, 1}}, {.beta = 2, .addend = {{&c, {1, 1}}}});
  EXPECT_EQ(c, 6);
}

TEST_P(Numerics, SixteenBitTypesAccumulateInF32) {
  const Tensor c(Layout(dtype, {2, 3}));
  matmul(Tensor(Layout(dtype, {2, 8192})).fill(1), Tensor(Layout(dtype, {8192, 3})).fill(1), c);
  EXPECT_TRUE(same_bits(c, Tensor(Layout(dtype, {2, 3})).fill(8192)));
}

TEST(Epilogue, RoundsOnce) {
  const f16 a(300);
  const f16 addend(-60000);
  const float bias = 0.25;
  f16 c(0);
  // 90000 overflows f16, and 30000.25 has no f16 of its own.
  matmul({&a, {1, 1}}, {&a, {1, 1}}, {&c, {1, 1}},
         {.addend = {{&addend, {1}}}, .bias = {{&bias, {1}}}});
  EXPECT_EQ(static_cast<float>(c), 30000);
}

TEST(Epilogue, AlphaZeroIsNoShortcut) {
  const float a = std::numeric_limits<float>::infinity();
  float c = 0;
  matmul({&a, {1, 1}}, {&a, {1, 1}}, {&c, {1, 1}}, {.alpha = 0});
  EXPECT_TRUE(std::isnan(c));
}

TEST_P(Numerics, CallersFloatModeChangesNothingAndIsKept) {
  Tensor a(Layout(dtype, {40, 30, 70}));
  Tensor b(Layout(dtype, {40, 70, 50}));
  a.randomize(random, dtype == DType::f64 ? 0x1p-1022 : dtype == DType::f16 ? 0x1p-14 : 0x1p-124);
  b.randomize(random);
  const Layout layout(dtype, {40, 30, 50});
  const Tensor expected(layout);
  const Tensor actual(layout);
  reference_matmul(a, b, expected, {.alpha = 0.1});
  const Plan plan(a.view(), b.view(), layout, {.alpha = 0.1, .threads = 2});
  ASSERT_EQ(plan.threads(), 2);

  const std::uint64_t usual = float_mode();
  // GCC's workers keep their own modes, and LLVM's copy the caller's, so this sets both.
  const auto set_mode = [](std::uint64_t mode) {
#pragma omp parallel num_threads(2)
    set_float_mode(mode);
    set_float_mode(mode);
  };
  set_mode(kOddMode);
  plan.run(a.view().data, b.view().data, actual.view().data);
  int changed = 0;
#pragma omp parallel num_threads(2) reduction(+ : changed)
  changed += float_mode() != kOddMode ? 1 : 0;
  set_mode(usual);
  EXPECT_EQ(changed, 0);
  EXPECT_TRUE(same_bits(actual, expected));
}

template <class T, int FractionBits>
void check_every_value() {
  constexpr int kBias = (1 << (14 - FractionBits)) - 1;
  constexpr int kInfinity = 0x7fff >> FractionBits << FractionBits;
  const auto value = [](int bits) {
    const int exponent = bits >> FractionBits;
    const int significand = bits % (1 << FractionBits) + (exponent > 0 ? 1 << FractionBits : 0);
    return std::ldexp(significand, std::max(exponent, 1) - kBias - FractionBits);
  };
  const auto from_bits = [](int bits) {
    return static_cast<double>(std::bit_cast<T>(static_cast<std::uint16_t>(bits)));
  };
  for (int bits = 0; bits < kInfinity; ++bits) {
    ASSERT_EQ(from_bits(bits), value(bits));
    ASSERT_EQ(from_bits(bits | 0x8000), -value(bits));
    ASSERT_EQ(T(-value(bits)).bits, bits | 0x8000);
    const double tie = (value(bits) + value(bits + 1)) / 2;
    ASSERT_EQ(T(std::nextafter(tie, 0)).bits, bits);
    ASSERT_EQ(T(tie).bits, bits + bits % 2);
    ASSERT_EQ(T(std::nextafter(tie, INFINITY)).bits, bits + 1);
  }
  EXPECT_EQ(from_bits(kInfinity), INFINITY);
  EXPECT_EQ(T(1e300).bits, kInfinity);
  EXPECT_EQ(T(INFINITY).bits, kInfinity);
  EXPECT_EQ(T(1e-320).bits, 0);
  EXPECT_TRUE(std::isnan(from_bits(kInfinity + 1)));
  EXPECT_TRUE(std::isnan(static_cast<float>(T(NAN))));
}

TEST(Half, ConvertsEveryF16) { check_every_value<f16, 10>(); }
TEST(Half, ConvertsEveryBf16) { check_every_value<bf16, 7>(); }

}  // namespace
}  // namespace batchmm::test
