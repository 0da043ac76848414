// Faults that other libraries have shipped, mostly in their special cases. Each is tried on every
// strategy of the CPU and of an Ascend chip; tests/cuda does the same for the GPU.
#include <cmath>
#include <numeric>
#include <set>
#include <thread>

#include "support/float_mode.hpp"
#include "support/fork.hpp"
#include "support/non_finite.hpp"
#include "support/oracle.hpp"
#include "support/reference.hpp"
#include "support/thinning.hpp"

namespace batchmm::test {
namespace {

struct Operands {
  Operands(DType dtype, const Dims& a_shape, const Dims& b_shape)
      : a(Layout(dtype, a_shape)),
        b(Layout(dtype, b_shape)),
        c(Layout(dtype, product_shape(a_shape, b_shape))) {}

  [[nodiscard]] std::int64_t k() const { return a.view().shape.from_end(1); }

  Tensor a, b, c;
  Options options;
};

bool can_do(const Layout& a, const Layout& b, const Layout& c, const Options& options) {
  return error_of([&] { Plan(a, b, c, options); }) == "no error";
}

class KnownFaults : public testing::TestWithParam<const char*> {
 protected:
  /// Calls `check` with each strategy forced, on each shape that it can do, filled with small whole
  /// numbers. `longer` is added to every K above 1.
  template <class Check>
  void for_each_strategy(DType dtype, const Check& check, std::int64_t longer = 0) {
    const std::vector<std::pair<Dims, Dims>> shapes{
        {{3, 5, 0}, {3, 0, 19}},     {{3, 5, 1}, {3, 1, 19}},     {{3, 1, 37}, {3, 37, 19}},
        {{3, 19, 37}, {3, 37, 1}},   {{70, 3, 7}, {70, 7, 3}},    {{2, 3, 5, 9}, {2, 1, 9, 19}},
        {{1, 21, 40}, {40, 40, 19}}, {{40, 21, 40}, {1, 40, 19}}, {{1, 3, 5000}, {1, 5000, 5}},
        {{130, 4, 8}, {130, 8, 4}}};
    std::set<Strategy> seen;
    for (auto [a, b] : shapes) {
      if (a.from_end(1) > 1) b.from_end(2) = a.from_end(1) += longer;
      for (int index = 0; index < kStrategyCount; ++index) {
        Operands operands(dtype, a, b);
        operands.options = {.strategy = Strategy(index), .target = GetParam()};
        if (!can_do(operands.a.view(), operands.b.view(), operands.c.view(), operands.options))
          continue;
        if (!seen.insert(Strategy(index)).second && is_thinned_out()) continue;
        SCOPED_TRACE(concat(name(Strategy(index)), " on ", to_string(a), " @ ", to_string(b)));
        fill(operands.a);
        fill(operands.b);
        check(operands);
      }
    }
    if (longer == 0) {
      EXPECT_EQ(seen.size(), kStrategyCount);
    }
  }

  Tensor& fill(Tensor& tensor) {
    for_each_index(tensor.view().shape,
                   [&](const Dims& index) { set(tensor, index, draw(random_, -3, 3)); });
    return tensor;
  }

  /// A strategy that cannot do the product as the test has changed it gives way to the planner's.
  static void expect_right(const ConstView& a, const ConstView& b, const View& c, Options options) {
    if (!can_do(a, b, c, options)) options.strategy.reset();
    const Tensor expected(Layout(c.dtype, c.shape));
    reference_matmul(a, b, expected, options);
    matmul(a, b, c, options);
    // Targets differ in the sign of a zero, which adding +0 removes.
    for (const View& view : {c, expected.view()})
      for_each_index(c.shape, [&](const Dims& index) { set(view, index, get(view, index) + 0.0); });
    EXPECT_TRUE(same_bits(c, expected));
  }
  static void expect_right(const Operands& x) { expect_right(x.a, x.b, x.c, x.options); }

  Random random_{1};
};

INSTANTIATE_TEST_SUITE_P(, KnownFaults, testing::Values("cpu", "950pr"),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(KnownFaults, BetaZeroReadsNeitherTheAddendNorTheOldOutput) {
  for_each_strategy(DType::f32, [](Operands& x) {
    x.options.beta = 0;
    x.options.addend = x.c.fill(kNan).view();
    expect_right(x);
  });
}

TEST_P(KnownFaults, NoPathIgnoresAlphaOrTheBias) {
  for_each_strategy(DType::f32, [&](Operands& x) {
    Tensor bias(Layout(DType::f32, {x.c.view().shape.from_end(1)}));
    x.options.alpha = -0.5;
    expect_right(x);
    // The chip's operator refuses a bias with K = 0.
    if (x.k() == 0 && x.options.target != "cpu") return;
    x.options.bias = fill(bias).view();
    for (const double alpha : {-0.5, 1.0}) {
      x.options.alpha = alpha;
      expect_right(x);
    }
  });
}

TEST_P(KnownFaults, ANanOrInfinityCrossesNoPaddedTail) {
  for_each_strategy(DType::f16, [](Operands& x) {
    if (x.k() == 0) return;
    set(x.a, {0, 1, 0, x.k() - 1}, kNan);
    set(x.b, {1, 2, 0, x.b.view().shape.from_end(1) - 1}, kInf);
    expect_right(x);
  });
}

TEST_P(KnownFaults, TheStrideOfAnAxisOfOneMeansNothing) {
  for_each_strategy(DType::f32, [](Operands& x) {
    for (const std::int64_t stride : {std::int64_t{0}, std::int64_t{-7}, INT64_MAX}) {
      std::array views{x.a.view(), x.b.view(), x.c.view()};
      for (View& view : views) {
        for (int axis = 0; axis < view.shape.size(); ++axis) {
          if (view.shape[axis] == 1) view.strides[axis] = stride;
        }
      }
      expect_right(views[kA], views[kB], views[kC], x.options);
    }
  });
}

TEST_P(KnownFaults, AnOutputMayBeInFortranOrderOrBackwards) {
  for_each_strategy(DType::f32, [](Operands& x) {
    Layout fortran = x.c.view();
    Layout backwards = fortran;
    std::exclusive_scan(fortran.shape.begin(), fortran.shape.end(), fortran.strides.begin(), 1,
                        std::multiplies());
    for (std::int64_t& stride : backwards.strides) stride = -stride;
    for (const Layout& layout : {fortran, backwards}) {
      expect_right(x.a, x.b, Tensor(layout), x.options);
    }
  });
}

TEST_P(KnownFaults, AnOutputMayLieOverAnInput) {
  for_each_strategy(DType::f32, [&](Operands& x) {
    for (const Operand input : {kA, kB}) {
      std::array views{x.a.view(), x.b.view()};
      Tensor both(Layout(DType::f32, {std::max(views.at(input).size(), x.c.view().size())}));
      views.at(input).data = fill(both).view().data;
      expect_right(views[kA], views[kB], {both.view().data, x.c.view()}, x.options);
    }
  });
}

TEST_P(KnownFaults, SixteenBitOnesAddUpBeyondTheirOwnPrecision) {
  for (const std::int64_t longer : {0, 1024 - 40}) {
    for_each_strategy(
        DType::bf16,
        [](Operands& x) {
          matmul(x.a.fill(1), x.b.fill(1), x.c, x.options);
          EXPECT_TRUE(same_bits(x.c, Tensor(x.c.view()).fill(static_cast<double>(x.k()))));
        },
        longer);
  }
}

TEST_P(KnownFaults, F16OverflowsAtTheEndOnlyAndKeepsSubnormals) {
  for_each_strategy(DType::f16, [](Operands& x) {
    x.b.fill(2);
    for (const double value : {0x1p-24, 60000.0}) {
      x.a.fill(value);
      expect_right(x);
    }
    // Each product is beyond f16, but the result is not.
    x.options.alpha = 0x1p-14;
    x.a.fill(32768);
    expect_right(x);
  });
}

TEST_P(KnownFaults, TheCallersFloatModeChangesNothingAndIsKept) {
  for_each_strategy(DType::f32, [&](Operands& x) {
    x.a.randomize(random_, 0x1p-124);
    x.options.alpha = 0.7;
    const Tensor expected(x.c.view());
    const std::uint64_t usual = float_mode();
    set_float_mode(kOddMode);
    matmul(x.a, x.b, x.c, x.options);
    const std::uint64_t after = float_mode();
    set_float_mode(usual);
    matmul(x.a, x.b, expected, x.options);
    EXPECT_EQ(after, kOddMode);
    EXPECT_TRUE(same_bits(x.c, expected));
  });
}

TEST_P(KnownFaults, ManyCallersAtOnceAndAForkedChild) {
  for_each_strategy(DType::f32, [](Operands& x) {
    x.options.threads = 2;
    expect_right(x);
    const auto is_right = [&] {
      const Tensor c(x.c.view());
      matmul(x.a, x.b, c, x.options);
      return std::ranges::equal(c.bytes(), x.c.bytes());
    };
    matmul(x.a, x.b, x.c, x.options);
    {
      std::vector<std::jthread> callers(3);
      for (std::jthread& caller : callers) caller = std::jthread([&] { EXPECT_TRUE(is_right()); });
    }
    EXPECT_TRUE(holds_in_a_child(is_right));
  });
}

}  // namespace
}  // namespace batchmm::test
