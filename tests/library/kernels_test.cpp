// Every strategy on every instruction set equals the scalar reference, bit for bit.
#include <bit>
#include <cmath>
#include <limits>

#include "support/oracle.hpp"

namespace batchmm::test {
namespace {

BATCHMM_TEST_EACH_DTYPE(Kernels);

Layout stored(DType dtype, const Dims& shape, bool transposed) {
  return transposed ? column_major(dtype, shape) : Layout(dtype, shape);
}

struct Shape {
  std::int64_t batch, m, n, k;
};

// Bits 0 and 1 of `transposes` are for A and B.
testing::AssertionResult matches(DType dtype, Shape shape, int transposes, Random& random,
                                 const Options& options = {}) {
  const auto [batch, m, n, k] = shape;
  return all_strategies_match_on_random(stored(dtype, {batch, m, k}, (transposes & 1) != 0),
                                        stored(dtype, {batch, k, n}, (transposes & 2) != 0),
                                        Layout(dtype, {batch, m, n}), random, options);
}

TEST_P(Kernels, EveryTileTail) {
  for (int m = 1; m <= 2 * cpu::kMaxTileRows + 1; ++m) {
    for (int n = 1; n <= 82; ++n) {
      for (const int transposes : {0, 3}) {
        ASSERT_TRUE(matches(dtype, {1, m, n, draw(random, 2, 5)}, transposes, random));
      }
    }
  }
}

// K is long enough for rows to share a last vector.
TEST_P(Kernels, WideAndFoldedTiles) {
  for (int m = 1; m <= 13; ++m) {
    for (int n = 17; n <= (m <= 6 ? 200 : 70); n += static_cast<int>(draw(random, 1, 5))) {
      ASSERT_TRUE(matches(dtype, {2, m, n, draw(random, 8, 11)}, 0, random));
    }
  }
}

TEST_P(Kernels, EveryDepthTail) {
  for (int k = 0; k <= 67; ++k) {
    for (int transposes = 0; transposes < 4; ++transposes) {
      for (const int m : {1, 7, 14}) {
        ASSERT_TRUE(matches(dtype, {2, m, draw(random, 1, 36), k}, transposes, random));
      }
    }
  }
}

TEST_P(Kernels, EveryTinyShape) {
  for (int m = 1; m <= 9; ++m) {
    for (int n = 1; n <= 9; ++n) {
      for (int k = 1; k <= 9; ++k) {
        for (int transposes = 0; transposes < 4; ++transposes) {
          ASSERT_TRUE(
              matches(dtype, {draw(random, 1, m * n > 8 ? 5 : 37), m, n, k}, transposes, random));
        }
      }
    }
  }
}

TEST_P(Kernels, EdgesOfBlocksAndSpans) {
  for (const int edge : {256, 512, 4096, 4096 + 256, 3 * 4096}) {
    for (int k = edge - 1; k <= edge + 2; ++k) {
      for (int transposes = 0; transposes < 4; ++transposes) {
        const Shape shape{draw(random, 1, 2), draw(random, 1, edge > 512 ? 3 : 14),
                          draw(random, 1, 18), k};
        ASSERT_TRUE(matches(dtype, shape, transposes, random, {.threads = 2}));
      }
    }
  }
}

TEST_P(Kernels, DotProductsInLanes) {
  for (int m = 1; m <= 8; ++m) {
    for (int n = 1; n <= 4; ++n) {
      ASSERT_TRUE(matches(dtype, {draw(random, 1, 35), m, n, draw(random, 9, 600)}, 2, random));
      ASSERT_TRUE(matches(dtype, {1, m, n, draw(random, 1024, 9000)}, 2, random));
    }
  }
}

TEST_P(Kernels, SmallMatricesInLanes) {
  for (int trial = 0; trial < 120; ++trial) {
    const Shape shape{draw(random, 14, 40), draw(random, 1, 12), draw(random, 1, 12),
                      draw(random, 5, 40)};
    ASSERT_TRUE(matches(dtype, shape, trial % 4, random));
  }
}

// The windows of a convolution. Pairs of bf16 need more room for an odd slice of K than for a
// longer even one.
TEST_P(Kernels, OverlappingRowsInLanes) {
  for (const std::int64_t k : {63, 127, 255, 511}) {
    for (const std::int64_t m : {16, 32}) {
      for (const std::int64_t hop : {0, 2}) {
        ASSERT_TRUE(all_strategies_match_on_random(Layout(dtype, {16, m, k}, {600, hop, 1}),
                                                   column_major(dtype, {16, k, 2}),
                                                   Layout(dtype, {16, m, 2}), random));
      }
    }
  }
}

TEST_P(Kernels, TheBatchAsTheInnermostAxis) {
  for (int trial = 0; trial < 40; ++trial) {
    const std::int64_t batch = draw(random, 8, trial % 8 == 0 ? 1200 : 200);
    const std::int64_t m = draw(random, 1, 3);
    const std::int64_t n = draw(random, 1, 3);
    const std::int64_t k = trial % 8 == 1 ? draw(random, 257, 600) : draw(random, 1, 7);
    const auto layout = [&](DType type, std::int64_t rows, std::int64_t columns, bool shared) {
      const std::int64_t count = shared ? 1 : batch;
      return Layout(type, {count, rows, columns}, {1, columns * (count + 1), count + 1});
    };
    const Tensor addend = Tensor(Layout(dtype, {batch, m, n})).randomize(random);
    Options options{.threads = 2};
    if (trial % 5 == 0) options.addend = addend.view();
    const DType output = size_of(dtype) == 2 && trial % 2 == 0 ? DType::f32 : dtype;
    ASSERT_TRUE(all_strategies_match_on_random(layout(dtype, m, k, trial % 3 == 1),
                                               layout(dtype, k, n, trial % 3 == 2),
                                               layout(output, m, n, false), random, options));
  }
}

TEST_P(Kernels, AllEightTransposesOfThinProducts) {
  for (int few = 2; few <= 5; ++few) {
    for (int transposes = 0; transposes < 8; ++transposes) {
      const std::int64_t many = draw(random, 2100, 2200);
      for (const auto [batch, m, n, k] :
           {Shape{2, many, few, draw(random, 2, 8)}, {2, few, many, draw(random, 2, 8)}}) {
        ASSERT_TRUE(
            all_strategies_match_on_random(stored(dtype, {batch, m, k}, (transposes & 1) != 0),
                                           stored(dtype, {batch, k, n}, (transposes & 2) != 0),
                                           stored(dtype, {batch, m, n}, (transposes & 4) != 0),
                                           random, {.alpha = few == 3 ? 0.3 : 1}));
      }
    }
  }
}

TEST_P(Kernels, StackedMatricesAndBlocks) {
  for (int m = 1; m <= 8; ++m) {
    for (const std::int64_t k :
         {draw(random, 100, 256), draw(random, 700, 2000), draw(random, 4097, 6000)}) {
      ASSERT_TRUE(matches(dtype, {k > 4096 ? 2 : 5, m, draw(random, 1, 16), k}, m % 2, random));
    }
  }
}

TEST_P(Kernels, MatricesThatTheThreadsDoNotDivide) {
  for (const Shape shape :
       {Shape{3, 40, 50, 130}, {5, 2, 200, 300}, {4, 3000, 3, 3}, {3, 90, 400, 1}}) {
    for (const int threads : {2, 3}) {
      ASSERT_TRUE(matches(dtype, shape, 2 * (threads - 2), random, {.threads = threads}));
    }
  }
}

TEST_P(Kernels, TermsThatShortRowsShare) {
  for (int trial = 0; trial < 60; ++trial) {
    const std::int64_t batch = draw(random, 20, 150);
    const std::int64_t m = draw(random, 1, 6);
    const std::int64_t n = draw(random, 1, 9);
    const std::int64_t k = draw(random, 0, 4);
    const std::array<Dims, 4> shapes{{{batch, m, n}, {m, n}, {n}, {batch, 1, n}}};
    const Tensor addend = Tensor(Layout(dtype, shapes[trial % 4])).randomize(random);
    const Tensor bias = Tensor(scrambled(dtype, {n}, true, random)).randomize(random);
    Options options{.beta = 0.7, .addend = addend.view()};
    if (trial % 3 != 0) options.bias = bias.view();
    ASSERT_TRUE(matches(dtype, {batch, m, n, k}, 0, random, options));
  }
}

TEST_P(Kernels, SummedBatchesOfEveryRunLength) {
  for (const std::int64_t k : {1, 2, 3, 5, 9, 16, 17, 33, 64, 100, 256, 300}) {
    const std::int64_t batch = 300 / k + 2;
    for (int transposes = 0; transposes < 4; ++transposes) {
      ASSERT_TRUE(
          all_strategies_match_on_random(stored(dtype, {2, batch, 5, k}, (transposes & 1) != 0),
                                         stored(dtype, {1, batch, k, 19}, (transposes & 2) != 0),
                                         Layout(dtype, {5, 19}), random, {.sum_batch = true}));
    }
  }
}

TEST_P(Kernels, MoreSpansThanOneRoundHolds) {
  ASSERT_TRUE(matches(dtype, {2, 1, 1, 4096 * 270 + 3}, 2, random, {.threads = 2}));
}

TEST_P(Kernels, RandomShapesStridesAndEpilogues) {
  const auto one_in = [&](int chances) { return draw(random, 1, chances) == 1; };
  const auto extent = [&] {
    return one_in(40) ? 0 : draw(random, 1, one_in(2) ? 5 : one_in(2) ? 20 : 70);
  };
  const auto wide_or_same = [&] { return size_of(dtype) == 2 && one_in(2) ? DType::f32 : dtype; };
  for (int trial = 0; trial < 1200; ++trial) {
    SCOPED_TRACE(testing::Message() << "trial " << trial);
    Options options{.sum_batch = one_in(4),
                    .threads = one_in(8) ? static_cast<int>(draw(random, 2, 3)) : 1};
    Dims a;
    Dims b;
    Dims c;
    for (std::int64_t level = draw(random, 0, 3); level > 0; --level) {
      const std::int64_t size = one_in(50) ? 0 : draw(random, 1, 3);
      const std::int64_t lacking = draw(random, 0, 3);
      a.push_back(lacking == 0 ? 1 : size);
      if (lacking != 1 || !b.empty()) b.push_back(lacking == 1 ? 1 : size);
      const bool summed = options.sum_batch && one_in(2);
      if (!summed || !c.empty() || one_in(2)) c.push_back(summed ? 1 : size);
    }
    const std::int64_t k = one_in(12) ? draw(random, 100, 600) : extent();
    const std::int64_t m = k < 100 ? extent() : draw(random, 1, 15);
    const std::int64_t n = extent();
    for (auto [shape, rows, columns] : {std::tuple(&a, m, k), {&b, k, n}, {&c, m, n}}) {
      shape->push_back(rows);
      shape->push_back(columns);
    }
    const bool plain = one_in(4);
    const auto layout = [&](DType type, const Dims& shape, bool is_input) {
      return plain ? Layout(type, shape) : scrambled(type, shape, is_input, random);
    };
    const auto broadcast_operand = [&](bool is_bias) {
      Dims shape = c;
      for (std::int64_t& size : shape) size = one_in(4) ? 1 : size;
      if (is_bias) shape.from_end(2) = 1, shape.from_end(1) = n;
      while (shape.size() > (is_bias ? 1 : 0) && one_in(3)) shape.erase(0);
      return Tensor(layout(wide_or_same(), shape, true)).randomize(random);
    };
    const Tensor addend = broadcast_operand(false);
    const Tensor bias = broadcast_operand(true);
    if (one_in(4)) options.alpha = -0.3;
    if (one_in(4)) options.addend = addend.view(), options.beta = one_in(2) ? 1 : 1.7;
    if (one_in(4)) options.bias = bias.view();
    const Layout a_layout = layout(dtype, a, true);
    const Layout b_layout = layout(dtype, b, true);
    ASSERT_TRUE(all_strategies_match_on_random(a_layout, b_layout, layout(wide_or_same(), c, false),
                                               random, options));
  }
}

// Shapes that between them reach every kind of kernel.
constexpr std::array<Shape, 6> kOneOfEachKind{{{2, 5, 19, 1},
                                               {9, 2, 2, 3},
                                               {3, 3, 35, 37},
                                               {18, 1, 2, 21},
                                               {1, 15, 21, 261},
                                               {1, 2, 1, 4400}}};

template <class Prepare>
void check_each_kind(DType dtype, const Prepare& prepare) {
  for (const auto [batch, m, n, k] : kOneOfEachKind) {
    for (const bool transposed : {false, true}) {
      Tensor a(Layout(dtype, {batch, m, k}));
      Tensor b(stored(dtype, {batch, k, n}, transposed));
      prepare(a, b);
      ASSERT_TRUE(all_strategies_match(a, b, Layout(dtype, {batch, m, n})));
      if (size_of(dtype) == 2) {
        ASSERT_TRUE(all_strategies_match(a, b, Layout(DType::f32, {batch, m, n})));
      }
    }
  }
}

TEST_P(Kernels, NanAndInfinityStayInTheirRowAndColumn) {
  for (const double special : {std::nan(""), std::numeric_limits<double>::infinity()}) {
    check_each_kind(dtype, [&](Tensor& a, Tensor& b) {
      // The first and last of each line lie next to another line's tail.
      const Dims& shape = b.view().shape;
      set(a.randomize(random), {shape[0] - 1, a.view().shape[1] - 1, 0}, special);
      set(b.randomize(random), {0, shape[1] - 1, shape[2] - 1}, -special);
    });
  }
}

TEST_P(Kernels, SubnormalsUnderflowAndOverflow) {
  const int limit = dtype == DType::f64 ? 1022 : dtype == DType::f16 ? 14 : 126;
  const std::array<std::array<int, 2>, 5> exponents{{{-limit, limit},
                                                     {2 - limit, 0},
                                                     {-limit / 2, 2 - limit / 2},
                                                     {2 - limit, 2 - limit},
                                                     {limit, 3}}};
  for (const auto& exponent : exponents) {
    check_each_kind(dtype, [&](Tensor& a, Tensor& b) {
      a.randomize(random, std::ldexp(1, exponent[0]));
      b.randomize(random, std::ldexp(1, exponent[1]));
    });
  }
}

// The exact sums lie a hair beside a tie of f32, onto which rounding through f64 would move them.
TEST(FusedMultiplyAdd, RoundsOnce) {
  for (const float sign : {1.0F, -1.0F}) {
    const std::vector<float> a{sign, sign * (1 + 0x1p-23F), sign * 0x1p-80F, sign * (1 + 0x1p-12F)};
    const std::vector<float> b{1 + 0x1p-23F, -1 - 0x1p-23F, 0x1p-24F - 0x1p-47F,
                               0x1p-24F - 0x1p-47F};
    const std::vector<float> ties{1, -1, 1 + 0x1p-12F, 1 + 0x1p-12F};
    EXPECT_TRUE(all_strategies_match({a.data(), {1, 2}}, {b.data(), {2, 2}}, {DType::f32, {1, 2}}));
    EXPECT_TRUE(all_strategies_match({a.data() + 2, {1, 2}}, {ties, {2, 2}}, {DType::f32, {1, 2}}));
  }
}

// An f32 addend brings any bits to the rounding: ties, the largest numbers, and NaNs that a carry
// would turn into zeros.
TEST(Rounding, ToSixteenBitsAtEveryEdge) {
  std::vector<float> addend;
  for (const std::uint32_t high :
       {0x3f80, 0x3f81, 0x3fff, 0x477f, 0x7f7f, 0x7f80, 0x7fbf, 0x7fff}) {
    for (const std::uint32_t low :
         {0, 1, 0x0fff, 0x1000, 0x3000, 0x7fff, 0x8000, 0x8001, 0xf000, 0xffff}) {
      for (const std::uint32_t sign : {0U, 1U << 31})
        addend.push_back(std::bit_cast<float>(sign | high << 16 | low));
    }
  }
  const std::int64_t n = std::ssize(addend);
  for (const DType dtype : {DType::bf16, DType::f16}) {
    EXPECT_TRUE(all_strategies_match(Tensor(Layout(dtype, {2, 2})).fill(0),
                                     Tensor(Layout(dtype, {2, n})).fill(0), Layout(dtype, {2, n}),
                                     {.addend = ConstView(addend, {n})}));
  }
}

TEST_P(Kernels, NegativeZeroProducts) {
  check_each_kind(dtype, [](Tensor& a, Tensor& b) {
    a.fill(-1);
    b.fill(0);
  });
}

}  // namespace
}  // namespace batchmm::test
