// The Ascend C kernels, run on the device model with all of its checks on.
#include <gmock/gmock.h>

#include <cfenv>
#include <cmath>
#include <set>

#include "support/ascend.hpp"
#include "support/on_model.hpp"
#include "support/oracle.hpp"

namespace batchmm::test {
namespace {

using testing::HasSubstr;

constexpr std::array kChips{"950pr", "950pr-28"};
constexpr std::array kInputTypes{DType::f16, DType::bf16, DType::f32};

template <class Choices>
auto pick(Random& random, const Choices& choices) {
  return choices[draw(random, 0, std::ssize(choices) - 1)];
}

// Shapes that the strategy can run, with tails on every axis.
AscendCase shapes_for(Strategy strategy, Random& random) {
  const auto extent = [&](std::int64_t most) {
    return one_in(random, 8)   ? 1
           : one_in(random, 5) ? 16 * draw(random, 1, (most + 15) / 16)
                               : draw(random, 2, most);
  };
  const auto paired = [](std::int64_t batch, std::int64_t m, std::int64_t k, std::int64_t n) {
    return AscendCase{.a = {batch, m, k}, .b = {batch, k, n}};
  };
  const std::int64_t few = draw(random, 1, 3);
  switch (strategy) {
    case Strategy::k_zero: return paired(extent(40), extent(200), 0, extent(200));
    case Strategy::to_mul:
      return one_in(random, 4)
                 ? paired(few, extent(16), 1, extent(3000))
                 : paired(extent(300), extent(40), 1, extent(one_in(random, 2) ? 16 : 300));
    case Strategy::stream_k:
      if (one_in(random, 5)) return {.a = {extent(40), 2500}, .b = {few, 2500, extent(40)}};
      return paired(few, extent(one_in(random, 4) ? 300 : 40), extent(3000),
                    extent(one_in(random, 2) ? 300 : 40));
    case Strategy::merge_batch: return paired(extent(400), extent(20), extent(200), extent(30));
    case Strategy::iter_batch_broadcast: {
      AscendCase shapes{
          .a = {draw(random, 3, 5), draw(random, 11, 14), few, extent(40), extent(70)}, .b = {}};
      shapes.b = {shapes.a[0], shapes.a[1], few, shapes.a[4], extent(one_in(random, 4) ? 600 : 40)};
      (one_in(random, 2) ? shapes.a : shapes.b)[static_cast<int>(draw(random, 0, 1))] = 1;
      return shapes;
    }
    case Strategy::iter_batch_basic:
    case Strategy::iter_batch:
      return one_in(random, 4) ? paired(draw(random, 33, 40), extent(290), extent(60), extent(290))
                               : paired(draw(random, 33, 300), extent(40), extent(100), extent(40));
    case Strategy::a_full_load: {
      const std::int64_t k = extent(250);
      return {.a = {extent(200), k}, .b = {few, k, extent(one_in(random, 2) ? 5000 : 300)}};
    }
    case Strategy::b_full_load: {
      const std::int64_t k = extent(250);
      return {.a = {few, extent(one_in(random, 2) ? 3000 : 300), k}, .b = {k, extent(200)}};
    }
    case Strategy::asw_basic:
      return one_in(random, 3) ? paired(few, extent(70), extent(3500), extent(70))
                               : paired(few, extent(600), extent(200), extent(600));
    default: {
      const std::int64_t k = extent(300);
      return {.a = {few, 1, 2, extent(300), k}, .b = {2, 1, k, extent(300)}};
    }
  }
}

// Returns false if the strategy refuses the product, which is no fault.
bool check_if_planned(const Layout& a, const Layout& b, const Layout& c, const Options& options,
                      Random& random) {
  if (error_of([&] { Plan(a, b, c, options); }) != "no error") return false;
  EXPECT_TRUE(runs_exactly(a, b, c, options, random));
  return true;
}

class EachStrategy : public testing::TestWithParam<int> {
 protected:
  // With a random bias, output type and format of B, as far as the strategy takes them.
  bool check(AscendCase problem, const Record* tiling = nullptr) {
    problem.options.strategy = strategy;
    problem.options.tiling = tiling;
    problem.options.ascend.hf32 = one_in(random, 2);
    problem.options.ascend.b_nz = one_in(random, 4);
    return problem.apply([&](const Layout& a, const Layout& b, const Layout& c, Options options) {
      const auto type = [&] { return one_in(random, 3) ? DType::f32 : problem.dtype; };
      if (one_in(random, 2))
        options.bias = ConstView(nullptr, Layout(type(), {b.shape.from_end(1)}));
      return check_if_planned(a, b, Layout(type(), c.shape), options, random);
    });
  }

  AscendCase random_case() {
    AscendCase problem = shapes_for(strategy, random);
    problem.dtype = pick(random, kInputTypes);
    problem.trans_a = one_in(random, 2);
    problem.trans_b = one_in(random, 2);
    problem.options.target = pick(random, kChips);
    return problem;
  }

  const Strategy strategy = static_cast<Strategy>(GetParam());
  Random random{static_cast<std::uint64_t>(
      GetParam() +
      kStrategyCount * testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle))};
};

INSTANTIATE_TEST_SUITE_P(AscendKernels, EachStrategy, testing::Range(0, kStrategyCount),
                         [](const auto& test) { return std::string(name(Strategy(test.param))); });

TEST_P(EachStrategy, IsExactInEveryTypeAndTransposeOnBothChips) {
  for (const char* chip : kChips) {
    for (const DType dtype : kInputTypes) {
      for (int transposes = 0; transposes < 4; ++transposes) {
        int checked = 0;
        for (int attempt = 0; attempt < 200 && checked < 2; ++attempt) {
          AscendCase problem = shapes_for(strategy, random);
          problem.dtype = dtype;
          problem.trans_a = transposes % 2 == 1;
          problem.trans_b = transposes >= 2;
          problem.options.target = chip;
          checked += check(problem) ? 1 : 0;
        }
        ASSERT_EQ(checked, 2) << chip << ' ' << name(dtype) << ' ' << transposes;
      }
    }
  }
}

TEST_P(EachStrategy, IsExactWithAnyTilingThatIsAccepted) {
  const std::vector<std::pair<std::string, std::vector<std::int64_t>>> choices{
      {"base_m", {16, 48, 128, 256}},
      {"base_n", {16, 80, 128, 256}},
      {"base_k", {16, 48, 128}},
      {"k_l1", {48, 128, 512}},
      {"l1_buffers", {1, 2, 3, 6}},
      {"l0_buffers", {1, 2, 4}},
      {"l0c_buffers", {1, 2, 3}},
      {"ub_buffers", {1, 2}},
      {"batch_l1", {1, 2, 5, 12}},
      {"batch_l0", {1, 2}},
      {"batch_out", {1, 2, 4}},
      {"k_splits", {1, 2, 7}},
      {"tail_split_m", {2, 3}},
      {"tail_split_n", {2, 5}},
      {"tile_order", {0, 1}},
      {"window", {1, 2, 3}},
      {"core_m", {64, 512}},
      {"core_n", {96, 512}},
      {"cores", {1, 3, 16, 27}},
      {"unit_flag", {0, 1}},
      {"fixpipe", {0, 2, 2}},
      {"l2_bypass", {0, 3}},
      {"fold_batch", {1}}};
  int checked = 0;
  for (int attempt = 0; attempt < 100'000 && checked < 60; ++attempt) {
    Record tiling;
    for (const auto& [field, values] : choices) {
      if (one_in(random, 7)) tiling.push_back({field, pick(random, values)});
    }
    if (!tiling.empty()) checked += check(random_case(), &tiling) ? 1 : 0;
  }
  EXPECT_EQ(checked, 60);
}

// One row of A has a NaN, and one column of B an infinity.
TEST_P(EachStrategy, LetsNanAndInfinityThroughAndNoFurther) {
  if (strategy == Strategy::k_zero) GTEST_SKIP() << "it reads nothing";
  for (int checked = 0; checked < 6;) {
    AscendCase problem = random_case();
    problem.options.strategy = strategy;
    if (error_of([&] { static_cast<void>(problem.plan()); }) != "no error") continue;
    problem.apply([&](const Layout& a_layout, const Layout& b_layout, const Layout& c,
                      const Options& options) {
      const auto plant = [](const Tensor& tensor, double value) {
        Dims last = tensor.view().shape;
        for (std::int64_t& position : last) --position;
        set(tensor, last, value);
      };
      if (c.size() + a_layout.size() + b_layout.size() > 500'000) return;
      Tensor a(a_layout);
      Tensor b(b_layout);
      plant(a.fill(1), NAN);
      plant(b.fill(1), -INFINITY);
      const Tensor expected(c);
      const Tensor actual(c);
      matmul(a, b, expected);
      matmul(a, b, actual, options);
      EXPECT_TRUE(same_bits(actual, expected)) << problem.plan().explain();
      ++checked;
    });
  }
}

TEST(AscendKernels, TakeAnyStridesAndEpilogue) {
  Random random(1);
  std::set<std::string> steps;
  for (int trial = 0; trial < 400; ++trial) {
    const DType dtype = pick(random, kInputTypes);
    const auto type = [&] { return one_in(random, 3) ? DType::f32 : dtype; };
    const auto broadcast = [&](Dims shape, int axes) {
      for (int axis = 0; axis < axes; ++axis) shape[axis] = one_in(random, 3) ? 1 : shape[axis];
      return shape;
    };
    const std::int64_t k = draw(random, one_in(random, 10) ? 0 : 1, one_in(random, 5) ? 1 : 40);
    const Dims batch{draw(random, 1, 3), draw(random, 1, one_in(random, 4) ? 50 : 4)};
    const Dims a = broadcast({batch[0], batch[1], draw(random, 1, 40), k}, 2);
    const Dims b =
        broadcast({batch[0], batch[1], k, draw(random, 1, one_in(random, 10) ? 400 : 40)}, 2);
    Options options{.alpha = one_in(random, 2) ? -0.5 : 1,
                    .sum_batch = one_in(random, 3),
                    .target = pick(random, kChips)};
    const Dims c = broadcast(product_shape(a, b), options.sum_batch ? 2 : 0);
    if (one_in(random, 3)) {
      options.beta = 2;
      options.addend = ConstView(nullptr, scrambled(type(), broadcast(c, 4), true, random));
    }
    if (one_in(random, 2) && (k > 0 || options.alpha != 1))
      options.bias = ConstView(nullptr, scrambled(type(), {c[3]}, true, random));
    const std::array layouts{scrambled(dtype, a, true, random), scrambled(dtype, b, true, random),
                             scrambled(type(), c, false, random)};
    ASSERT_TRUE(runs_exactly(layouts[0], layouts[1], layouts[2], options, random))
        << "trial " << trial;
    std::istringstream listed(
        text_of(Plan(layouts[0], layouts[1], layouts[2], options).record(), "steps"));
    for (std::string step; std::getline(listed >> std::ws, step, ',');) steps.insert(step);
  }
  EXPECT_THAT(steps, testing::IsSupersetOf({"copy A dense", "copy B dense", "copy bias dense",
                                            "copy to C", "epilogue", "k_zero"}));
}

TEST(AscendKernels, SumManyBatchesOfLargeMatrices) {
  Random random(2);
  const Layout c(DType::f16, {70, 9000});
  const Options options{.alpha = 0.25,
                        .beta = -1,
                        .addend = ConstView(nullptr, c),
                        .sum_batch = true,
                        .target = "950pr"};
  EXPECT_TRUE(
      runs_exactly({DType::f16, {7, 70, 20}}, {DType::f16, {7, 20, 9000}}, c, options, random));
  EXPECT_TRUE(runs_exactly({DType::f16, {3000, 5, 4}}, {DType::f16, {3000, 4, 6}},
                           {DType::f16, {5, 6}}, {.sum_batch = true, .target = "950pr"}, random));
}

TEST(AscendKernels, ReadInterleavedViewsInPlace) {
  Random random(3);
  const auto interleaved = [](std::int64_t batch, std::int64_t rows, std::int64_t columns) {
    return Layout(DType::bf16, {batch, rows, columns}, {columns, batch * columns, 1});
  };
  const auto check = [&](const Layout& a, const Layout& b, const char* steps) {
    const Layout c(DType::bf16, product_shape(a.shape, b.shape));
    EXPECT_EQ(text_of(Plan(a, b, c, {.target = "950pr"}).record(), "steps"), steps);
    EXPECT_TRUE(runs_exactly(a, b, c, {.target = "950pr"}, random));
  };
  check(interleaved(5, 70, 40), interleaved(5, 90, 40).transposed(), "asw_basic");
  check(interleaved(5, 40, 70).transposed(), {DType::bf16, {5, 40, 33}}, "base");
  check({DType::bf16, {96, 20, 30}}, interleaved(96, 30, 50), "iter_batch_basic");
  check({DType::bf16, {20, 30}}, interleaved(96, 30, 50), "iter_batch_broadcast");
  // Folded into M, the batches would have to be rows.
  check(interleaved(5, 70, 40), {DType::bf16, {40, 33}}, "copy A dense, base");
}

TEST(AscendKernels, FollowABatchedBias) {
  Random random(4);
  const Options options{.bias = ConstView(nullptr, Layout(DType::f32, {2, 3, 1, 300})),
                        .target = "950pr"};
  EXPECT_TRUE(runs_exactly({DType::f16, {2, 3, 20, 40}}, {DType::f16, {2, 3, 40, 300}},
                           {DType::f16, {2, 3, 20, 300}}, options, random));
}

TEST(AscendKernels, ReadAnNzMatrixTallerThanAGapCanSpan) {
  Random random(5);
  const AscendCase problem{.a = {3, 70'000},
                           .b = {70'000, 40},
                           .options = {.target = "950pr", .ascend = {.b_nz = true}}};
  EXPECT_TRUE(
      problem.apply([&](const auto&... arguments) { return runs_exactly(arguments..., random); }));
}

TEST(AscendKernels, RunWhereCannsBiasOverflowsL1) {
  Random random(6);
  const AscendCase problem{.a = {4200, 512},
                           .b = {512, 256},
                           .bias = true,
                           .options = {.strategy = Strategy::b_full_load, .target = "950pr"}};
  EXPECT_THAT(problem.plan().explain(), HasSubstr("CANN's plan does not fit"));
  EXPECT_TRUE(
      problem.apply([&](const auto&... arguments) { return runs_exactly(arguments..., random); }));
}

TEST(AscendKernels, RunOnAChipWithSmallBuffers) {
  const Record chip{{"base", "950pr"},       {"cube_cores", 3},       {"vector_cores", 6},
                    {"l1_bytes", 128 << 10}, {"l0_bytes", 16 << 10},  {"l0c_bytes", 32 << 10},
                    {"ub_bytes", 16 << 10},  {"default_block_m", 64}, {"default_block_n", 64}};
  Random random(7);
  // This block shrinks, and CANN's split of the last round then needs too many cores.
  EXPECT_TRUE(runs_exactly({DType::bf16, {1780, 152}}, {DType::bf16, {152, 144}},
                           {DType::bf16, {1780, 144}}, {.alpha = 2, .chip = &chip}, random));
  for (int trial = 0; trial < 110; ++trial) {
    AscendCase problem = shapes_for(Strategy(trial % kStrategyCount), random);
    problem.dtype = pick(random, kInputTypes);
    problem.options.chip = &chip;
    problem.options.alpha = one_in(random, 4) ? 2 : 1;
    EXPECT_TRUE(problem.apply(
        [&](const auto&... arguments) { return runs_exactly(arguments..., random); }));
  }
}

TEST(AscendKernels, KeepToWhatACallCanCountOnAChipWithLargeBuffers) {
  const Record chip{{"base", "950pr"},     {"cube_cores", 1},     {"vector_cores", 2},
                    {"l1_bytes", 8 << 20}, {"l0_bytes", 1 << 20}, {"l0c_bytes", 1 << 20},
                    {"ub_bytes", 32 << 20}};
  Random random(8);
  for (AscendCase problem : {AscendCase{.a = {9, 1, 4081}, .b = {9, 4081, 2}},
                             {.a = {3, 1, 16385}, .b = {3, 16385, 11}, .trans_b = true},
                             {.a = {9000, 8, 7}, .b = {9000, 7, 2}},
                             {.a = {1200, 2}, .b = {2, 1000}, .options = {.alpha = 2}}}) {
    problem.options.chip = &chip;
    EXPECT_TRUE(problem.apply(
        [&](const auto&... arguments) { return runs_exactly(arguments..., random); }));
  }
}

TEST(AscendKernels, StreamWholeFractalsPastAResidentOperandWhateverTheSizeOfL0) {
  const Record chip{{"base", "950pr"},
                    {"l1_bytes", 128 << 10},
                    {"l0_bytes", 76 << 10},
                    {"default_block_m", 208},
                    {"default_block_n", 80}};
  Random random(9);
  const AscendCase problem{
      .a = {148, 95}, .b = {95, 18}, .options = {.strategy = Strategy::b_full_load, .chip = &chip}};
  EXPECT_TRUE(
      problem.apply([&](const auto&... arguments) { return runs_exactly(arguments..., random); }));
}

TEST(AscendKernels, TakeFewerSlicesOfKWhenTheBlockHasToShrink) {
  const Record tiling{{"l0c_buffers", 2}};
  Random random(10);
  const AscendCase problem{
      .a = {256, 4096}, .b = {4096, 256}, .options = {.target = "950pr", .tiling = &tiling}};
  EXPECT_EQ(problem.plan().strategy(), Strategy::stream_k);
  EXPECT_TRUE(
      problem.apply([&](const auto&... arguments) { return runs_exactly(arguments..., random); }));
}

float dot_on_model(const std::vector<float>& x, const std::vector<float>& y,
                   const Options& options) {
  const auto k = std::ssize(x);
  float result = 0;
  matmul({x, {1, k}}, {y, {k, 1}}, {&result, {1, 1}}, options);
  return result;
}

TEST(AscendKernels, RoundHf32ToTenBitsWithTiesAwayFromZero) {
  const Options hf32{.target = "950pr", .ascend = {.hf32 = true}};
  EXPECT_EQ(dot_on_model({1 + 0x1p-11F}, {1}, hf32), 1 + 0x1p-10F);
  EXPECT_EQ(dot_on_model({1}, {-1 - 0x1p-11F}, hf32), -1 - 0x1p-10F);
  EXPECT_EQ(dot_on_model({1 + 0x1.fp-12F}, {1}, hf32), 1);
  EXPECT_EQ(dot_on_model({1 + 0x1p-23F}, {1}, {.target = "950pr"}), 1 + 0x1p-23F);
}

// After 2^24, a beat that sums to 1 is lost, but a piece's 128 of them are not.
TEST(AscendKernels, SumLongFp32InPiecesWhereCannDoes) {
  const auto dot = [](std::int64_t k, Strategy strategy) {
    std::vector<float> x(k, 0.125F);
    std::fill_n(x.begin(), 8, 0x1p21F);
    return dot_on_model(x, std::vector<float>(k, 1), {.strategy = strategy, .target = "950pr"}) -
           0x1p24F;
  };
  EXPECT_EQ(dot(3072, Strategy::asw_basic), 256);
  EXPECT_EQ(dot(3072, Strategy::base), 0);
  EXPECT_EQ(dot(16384, Strategy::base), 1024);
}

TEST(AscendKernels, IgnoreTheCallersRoundingMode) {
  std::fesetround(FE_UPWARD);
  const float sum = dot_on_model({1, 0x1p-30F}, {1, 1}, {.target = "950pr"});
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(sum, 1);
}

TEST(AscendKernels, ReadInputsBeforeAnOverlappingOutputIsWritten) {
  const Layout layout(DType::f32, {600, 600});
  Tensor square(layout);
  matmul(square.fill(1), square, square, {.beta = 2, .addend = square, .target = "950pr"});
  EXPECT_TRUE(same_bits(square, Tensor(layout).fill(602)));
  matmul(square.fill(1), square, square, {.target = "950pr"});
  EXPECT_TRUE(same_bits(square, Tensor(layout).fill(600)));
}

TEST(AscendKernels, LayOutNzInStripsOfSixteen) {
  std::vector<f16> matrix(2 * 17);
  for (int i = 0; i < std::ssize(matrix); ++i) matrix[i] = f16(i + 1);
  const ConstView b(matrix, {2, 17});
  ASSERT_EQ(nz_bytes(b), 2 * 16 * 16 * 2);
  std::vector<f16> nz(512, f16(-1));
  to_nz(b, nz.data());
  for (const auto& [at, value] :
       {std::pair(0, 1), {15, 16}, {16, 18}, {32, 0}, {256, 17}, {257, 0}, {272, 34}})
    EXPECT_EQ(static_cast<float>(nz[at]), value) << at;
  EXPECT_THAT(error_of([&] { to_nz(b, matrix.data()); }), HasSubstr("overlaps the plain tensor"));
  const Dims ones(std::vector<std::int64_t>(kMaxRank - 1, 1));
  EXPECT_THAT(error_of([&] {
                nz_shape({DType::f16, ones});
              }),
              HasSubstr("has 31 axes, but FRACTAL_NZ adds 2"));
  EXPECT_THAT(error_of([&] { nz_bytes({DType::f16, {5}}); }), HasSubstr("holds matrices"));
}

TEST(AscendKernels, AreRefusedWhereTheyCannotRun) {
  EXPECT_THAT(
      error_of([] {
        static_cast<void>(AscendCase{.a = {4, 4}, .b = {4, 4}, .options = {.target = "dav-resv"}}
                              .plan()
                              .profile());
      }),
      HasSubstr("the reserved platform only plans"));
  EXPECT_THAT(error_of([] { dot_on_model({1}, {1}, {.ascend = {.on_card = true}}); }),
              HasSubstr("only an Ascend target runs on a card"));
}

}  // namespace
}  // namespace batchmm::test
