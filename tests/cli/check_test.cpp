#include "cases/check.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "batchmm/batchmm.hpp"
#include "support/non_finite.hpp"
#include "tensor_of.hpp"

namespace batchmm::cases {
namespace {

using test::kInf;
using test::kNan;

/// A dot product, with results that the check must pass and results that it must fail.
struct Dot {
  const char* what;
  DType dtype;
  std::vector<double> a;
  std::vector<double> b;
  std::vector<double> right;
  std::vector<double> wrong;
  double alpha = 1;
  double beta = 0;
  double addend = 0;
};

std::vector<Dot> dots() {
  using enum DType;
  return {
      {"ordinary", f32, {1, 2}, {3, 4}, {11}, {11.00001, -11, 0, kNan, kInf, -kInf}},
      {"negative", f32, {1, 2}, {-3, -4}, {-11}, {-11.00001, -10.99999}},
      {"f64 precision", f64, {1, 2}, {3, 4}, {11}, {11 + 1e-14}},
      {"cancellation", f32, {1e8, 1, -1e8}, {1, 1, 1}, {0, 1}, {100}},
      {"zeros", f32, {0, 0}, {3, 4}, {0}, {1e-45}},
      {"no terms", f32, {}, {}, {0}, {1e-45, kNan}},
      {"one f16 rounding", f16, {2048, 1.5}, {1, 1}, {2050}, {2048}},
      {"a bf16 tie", bf16, {256, 1}, {1, 1}, {256}, {255, 260}},
      {"NaN", f32, {kNan, 1}, {0, 1}, {kNan}, {1, 0, kInf}},
      {"infinity", f32, {kInf, 1}, {-2, 1}, {-kInf}, {kInf, kNan, -3e38}},
      {"infinity times zero", f32, {kInf}, {0}, {kNan}, {0, kInf}},
      {"opposed infinities", f64, {kInf, kInf}, {1, -1}, {kNan}, {0, kInf, -kInf}},
      {"f16 overflows", f16, {300}, {300}, {kInf}, {65504, -kInf, kNan}},
      {"f16 just fits", f16, {65504, 15}, {1, 1}, {65504}, {kInf}},
      {"f32 overflows", f32, {1e30}, {1e30}, {kInf}, {3.4e38, -kInf, kNan}},
      {"f64 overflows", f64, {1e300}, {-1e300}, {-kInf}, {-1.7e308, kInf, kNan}},
      {"a partial sum overflows", f32, {3e38, 3e38, -3e38}, {1, 1, 1}, {kInf, 3e38}, {0, -kInf}},
      {"overflow before alpha", f32, {1e30}, {1e30}, {kInf}, {1e30}, 1e-30},
      {"f32 underflows", f32, {1e-30}, {1e-30}, {0}, {1e-40}},
      {"f64 underflows", f64, {1e-200}, {1e-200}, {0}, {1e-320}},
      {"underflow before alpha", f32, {1e-30}, {1e-30}, {0}, {1e-10}, 1e30},
      {"f32 keeps subnormals", f32, {1e-20}, {1e-20}, {1e-40}, {0}},
      {"f16 keeps subnormals", f16, {0x1p-12}, {0x1p-12}, {0x1p-24}, {0}},
      {"bf16 flushes results", bf16, {1e-20}, {1e-20}, {0}, {1e-36}},
      {"bf16 flushes inputs", bf16, {0x1p-130}, {0x1p127}, {0}, {0.125}},
      {"alpha 0 is no shortcut", f32, {kInf}, {1}, {kNan}, {0}, 0},
      {"alpha overflows f32", f32, {2}, {-1}, {-kInf}, {kInf, kNan, -3e38}, 1e300},
      {"epilogue", f32, {2}, {3}, {-7}, {6, 3, -10}, 0.5, -2, 5},
      {"beta 0 ignores NaN", f32, {2}, {3}, {6}, {kNan}, 1, 0, kNan},
      {"infinite addend", f32, {2}, {3}, {-kInf}, {6, kInf, kNan}, 1, -1, kInf},
  };
}

TEST(Check, PassesRightResultsAndFailsWrongOnes) {
  for (const Dot& dot : dots()) {
    SCOPED_TRACE(dot.what);
    const auto k = static_cast<std::int64_t>(dot.a.size());
    const Tensor a = tensor_of(dot.dtype, {1, k}, dot.a);
    const Tensor b = tensor_of(dot.dtype, {k, 1}, dot.b);
    const Tensor addend = tensor_of(dot.dtype, {1, 1}, {dot.addend});
    const Options options{.alpha = dot.alpha, .beta = dot.beta, .addend = addend.view()};
    const auto check = [&](double value) {
      const Tensor c = tensor_of(dot.dtype, {1, 1}, {value});
      return check_result(a.view(), b.view(), c.view(), options);
    };
    for (const double value : dot.right) EXPECT_EQ(check(value).failure, "") << value;
    for (const double value : dot.wrong) EXPECT_FALSE(check(value).passed()) << value;

    Tensor c(Layout(dot.dtype, {1, 1}));
    matmul(a.view(), b.view(), c.view(), options);
    EXPECT_EQ(check_result(a.view(), b.view(), c.view(), options).failure, "");
  }
}

/// A right f32 product of random operands, to be spoiled.
struct Product {
  Tensor a;
  Tensor b;
  Tensor c;
  Options options;

  Product(const Dims& a_shape, const Dims& b_shape, const Dims& c_shape, Options given = {})
      : a(Layout(DType::f32, a_shape)),
        b(Layout(DType::f32, b_shape)),
        c(Layout(DType::f32, c_shape)),
        options(std::move(given)) {
    a.fill_random(1);
    b.fill_random(2);
    matmul(a.view(), b.view(), c.view(), options);
  }

  Check check() { return check_result(a.view(), b.view(), c.view(), options); }

  Check check_with_error_at(std::int64_t position) {
    float& element = static_cast<float*>(c.data())[position];
    const float right = element;
    element += 0.01F;
    Check result = check();
    element = right;
    return result;
  }
};

TEST(Check, ComparesEveryElementOfASmallResult) {
  Product product({2, 1, 3, 7}, {4, 7, 5}, {2, 4, 3, 5});
  EXPECT_EQ(product.check().checked, 120);
  EXPECT_TRUE(product.check().passed());
  for (int i = 0; i < 120; ++i) EXPECT_FALSE(product.check_with_error_at(i).passed()) << i;
  EXPECT_TRUE(product.check_with_error_at(118).failure.starts_with("C[1, 3, 2, 3] is "));
}

TEST(Check, SamplesALargeResultWithItsCorners) {
  Product product({3, 400, 200}, {200, 300}, {3, 400, 300});
  const Check check = product.check();
  EXPECT_TRUE(check.passed());
  EXPECT_GT(check.checked, 10'000);
  EXPECT_LT(check.checked, 100'000);
  for (const int corner : {0, 299, 359'700, 359'999}) {
    EXPECT_FALSE(product.check_with_error_at(corner).passed()) << corner;
  }
}

TEST(Check, SumsOnlyTheBatchAxesThatCLacks) {
  Product product({3, 2, 1, 4, 100}, {2, 5, 100, 6}, {2, 1, 4, 6}, {.sum_batch = true});
  EXPECT_EQ(product.check().failure, "");
  product.options.sum_batch = false;
  EXPECT_FALSE(product.check().passed());
}

TEST(Check, BoundStaysFarBelowALongSum) {
  Product product({1, 1 << 24}, {1 << 24, 1}, {1, 1});
  EXPECT_EQ(product.check().failure, "");
  *static_cast<float*>(product.c.data()) += 100;  // Such a sum is typically 1,400.
  EXPECT_FALSE(product.check().passed());
}

TEST(Check, AllowsForSpansThatALargeTotalAbsorbs) {
  Product product({1, 1 << 22}, {1 << 22, 1}, {1, 1});
  auto* a = static_cast<float*>(product.a.data());
  std::fill_n(a, 1 << 22, 0x1p-36F * 0.99F);  // Each span is just under half an ulp of 1.
  a[0] = 1;
  std::fill_n(static_cast<float*>(product.b.data()), 1 << 22, 1.0F);
  *static_cast<float*>(product.c.data()) = 1;
  EXPECT_EQ(product.check().failure, "");
  EXPECT_GT(product.check().max_error_ratio, 0.5);
}

}  // namespace
}  // namespace batchmm::cases
