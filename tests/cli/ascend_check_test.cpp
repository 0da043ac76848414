// The check's bounds for an Ascend target: wide enough for its kernels, and no wider than needed.
#include <gtest/gtest.h>

#include <vector>

#include "batchmm/batchmm.hpp"
#include "cases/check.hpp"
#include "support/non_finite.hpp"
#include "tensor_of.hpp"

namespace batchmm::cases {
namespace {

using test::kInf;

/// A dot product with an f32 result.
struct WideDot {
  WideDot(DType dtype, const std::vector<double>& row, const std::vector<double>& column)
      : a(tensor_of(dtype, {1, std::ssize(row)}, row)),
        b(tensor_of(dtype, {std::ssize(row), 1}, column)) {}

  [[nodiscard]] Plan plan() const {
    return {a.layout(), b.layout(), {DType::f32, {1, 1}}, options};
  }

  [[nodiscard]] float run() const {
    float result = 0;
    matmul(a.view(), b.view(), View(&result, Layout(DType::f32, {1, 1})), options);
    return result;
  }

  [[nodiscard]] Check check(double value) const {
    const Tensor c = tensor_of(DType::f32, {1, 1}, {value});
    return check_result(a.view(), b.view(), c.view(), options, 0, summation_of(plan()));
  }

  Tensor a;
  Tensor b;
  Options options{.target = "950pr"};
};

TEST(AscendCheck, CatchesADroppedProductInALongSum) {
  constexpr int kLength = 1 << 15;
  for (const DType dtype : {DType::f32, DType::f16, DType::bf16}) {
    for (const Strategy strategy : {Strategy::stream_k, Strategy::asw_basic}) {
      WideDot dot(dtype, std::vector<double>(kLength), std::vector<double>(kLength));
      dot.a.fill_random(1);
      dot.b.fill_random(2);
      dot.options.strategy = strategy;
      const float right = dot.run();
      EXPECT_EQ(dot.check(right).failure, "");
      EXPECT_FALSE(dot.check(right + 0.05).passed());  // The mean product is 0.25.
    }
  }
}

TEST(AscendCheck, AllowsForBeatsThatALargeTotalAbsorbs) {
  std::vector<double> row(1 << 15, 0x1p-28 * 0.99);  // Each beat is just under half an ulp of 1.
  row[0] = 1;
  WideDot dot(DType::bf16, row, std::vector<double>(row.size(), 1));
  dot.options.strategy = Strategy::asw_basic;
  EXPECT_EQ(dot.run(), 1);
  EXPECT_EQ(dot.check(1).failure, "");
  EXPECT_GT(dot.check(1).max_error_ratio, 0.9);
}

TEST(AscendCheck, TheBiasAbsorbsBeatsOnlyWhenItStartsTheSum) {
  WideDot dot(DType::f16, std::vector<double>(1024, 0x1p-5), std::vector<double>(1024, 1));
  const Tensor bias = tensor_of(DType::f32, {1}, {0x1p24});
  dot.options.strategy = Strategy::asw_basic;
  dot.options.bias = bias.view();
  EXPECT_EQ(dot.run(), 0x1p24);
  EXPECT_EQ(dot.check(0x1p24).failure, "");
  dot.options.alpha = 2;
  EXPECT_EQ(dot.check(dot.run()).failure, "");
  EXPECT_FALSE(dot.check(0x1p24).passed());
}

TEST(AscendCheck, Hf32RoundsTiesAwayExceptOnTheVectorCores) {
  const double tie = 1 + 0x1p-11;
  WideDot dot(DType::f32, {tie}, {1});
  dot.options.ascend.hf32 = true;
  for (const auto& [strategy, right] :
       {std::pair(Strategy::base, 1 + 0x1p-10), {Strategy::to_mul, tie}}) {
    dot.options.strategy = strategy;
    EXPECT_EQ(dot.run(), right);
    for (const double value : {1.0, tie, 1 + 0x1p-10}) {
      EXPECT_EQ(dot.check(value).passed(), value == right);
    }
  }
}

TEST(AscendCheck, SubnormalsAreNotFlushed) {
  const WideDot dot(DType::bf16, {0x1p-130, 0}, {0x1p127, 0});
  EXPECT_EQ(dot.check(dot.run()).failure, "");
  EXPECT_FALSE(dot.check(0).passed());
}

TEST(AscendCheck, TheScaledAddendIsRoundedBeforeItIsAdded) {
  WideDot dot(DType::f32, {-3e38, 0}, {1, 0});
  const Tensor addend = tensor_of(DType::f32, {1, 1}, {3e38});
  dot.options.addend = addend.view();
  dot.options.beta = 2;
  EXPECT_EQ(dot.run(), kInf);
  EXPECT_EQ(dot.check(kInf).failure, "");
  EXPECT_FALSE(dot.check(3e38).passed());
}

TEST(AscendCheck, InfinityPassesOnlyWhereItCanArise) {
  const WideDot overflow(DType::f32, {3e38, 3e38, -3e38}, {1, 1, 1});
  EXPECT_EQ(overflow.check(overflow.run()).failure, "");
  EXPECT_FALSE(overflow.check(-kInf).passed());
  EXPECT_FALSE(WideDot(DType::f32, {1, 2}, {3, 4}).check(kInf).passed());
}

}  // namespace
}  // namespace batchmm::cases
