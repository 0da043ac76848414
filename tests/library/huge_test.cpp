// Dense operands of more than 2^31 elements, run for real. They take minutes and 10 GB, so they
// run only if BATCHMM_TEST_HUGE is set.
#include <cstring>
#include <set>

#include "support/oracle.hpp"
#include "support/reference.hpp"

namespace batchmm::test {
namespace {

constexpr std::int64_t kBeyond = (std::int64_t{1} << 31) + (1 << 20);
// A prime, so that an offset that wraps around finds other values.
constexpr std::int64_t kPeriod = 1021;

// The first axis of C repeats a period, so that all of C can be checked. So does that of each input
// that has it. An empty `b_shape` makes B the same tensor as A.
class Huge : public testing::Test {
 protected:
  void SetUp() override {
    if (std::getenv("BATCHMM_TEST_HUGE") == nullptr) GTEST_SKIP() << "BATCHMM_TEST_HUGE is not set";
  }

  std::set<Strategy> run(const char* target, const Dims& a_shape, const Dims& b_shape,
                         const std::vector<Strategy>& strategies) {
    const Tensor a_period(Layout(DType::bf16, a_shape));
    const Tensor b_period(Layout(DType::bf16, b_shape));
    for (const Tensor* tensor : {&a_period, &b_period}) {
      for_each_index(tensor->view().shape,
                     [&](const Dims& index) { set(*tensor, index, draw(random_, 1, 3)); });
    }
    const View near_b = (b_shape.empty() ? a_period : b_period).view();
    const Tensor expected(Layout(DType::bf16, product_shape(a_shape, near_b.shape)));
    reference_matmul(a_period, near_b, expected, {});

    const std::int64_t repeats =
        kBeyond / std::max(a_period.view().size(), expected.view().size()) + 1;
    const auto repeated = [&](const Tensor& period) {
      Dims shape = period.view().shape;
      const bool has_axis = !shape.empty() && shape[0] == expected.view().shape[0];
      if (has_axis) shape[0] *= repeats;
      Tensor whole(Layout(DType::bf16, shape));
      for (std::int64_t i = 0; i < (has_axis ? repeats : 1); ++i)
        std::ranges::copy(period.bytes(), whole.bytes().begin() + i * std::ssize(period.bytes()));
      return whole;
    };
    const Tensor a = repeated(a_period);
    const Tensor b = repeated(b_period);
    const View far_b = (b_shape.empty() ? a : b).view();
    const Tensor c(Layout(DType::bf16, product_shape(a.view().shape, far_b.shape)));

    std::set<Strategy> ran;
    for (const Strategy strategy : strategies) {
      const Options options{.strategy = strategy, .target = target};
      if (error_of([&] { Plan(a.view(), far_b, c.view(), options); }) != "no error") continue;
      std::ranges::fill(c.bytes(), '\xff');
      matmul(a, far_b, c, options);
      std::int64_t wrong = 0;
      for (std::int64_t i = 0, size = std::ssize(expected.bytes()); i < repeats; ++i)
        wrong += std::memcmp(&c.bytes()[i * size], expected.bytes().data(), size) != 0 ? 1 : 0;
      EXPECT_EQ(wrong, 0) << name(strategy);
      ran.insert(strategy);
    }
    return ran;
  }

  Random random_{1};
};

using enum Strategy;

TEST_F(Huge, Batches) {
  const std::vector strategies{merge_batch, iter_batch_basic, iter_batch, a_full_load,
                               b_full_load, asw_basic,        base};
  EXPECT_EQ(run("cpu", {kPeriod, 16, 16}, {}, strategies).size(), strategies.size());
  EXPECT_EQ(run("cpu", {kPeriod, 1, 64, 64}, {2, 64, 32}, {iter_batch_broadcast}).size(), 1);
}

TEST_F(Huge, OneMatrix) {
  EXPECT_EQ(
      run("cpu", {kPeriod, 32}, {32, 32}, {iter_batch_basic, b_full_load, asw_basic, base}).size(),
      4);
  EXPECT_EQ(run("cpu", {kPeriod, 1}, {1, 4096}, {to_mul}).size(), 1);
  EXPECT_EQ(run("cpu", {kPeriod, 0}, {0, 4096}, {k_zero}).size(), 1);
}

// K repeats three spans, whose sums the reference gives. One column goes to lanes, and 16 to tiles.
TEST_F(Huge, LongSums) {
  constexpr std::int64_t kSpans = 3;
  for (const std::int64_t side : {1, 16}) {
    const Layout span(DType::bf16, {cpu::kSumSpan, side});
    const std::int64_t spans = kBeyond / span.size();
    const Tensor a(Layout(DType::bf16, {spans * cpu::kSumSpan, side}));
    const Tensor b(a.view());
    std::vector<float> expected(side * side);
    std::vector span_sums(kSpans, expected);
    for (std::int64_t first = 0; first < kSpans; ++first) {
      std::array parts{Tensor(span), Tensor(span)};
      for (const Operand operand : {kA, kB}) {
        const std::span bytes = parts.at(operand).randomize(random_).bytes();
        for (std::int64_t i = first; i < spans; i += kSpans)
          std::ranges::copy(bytes, (operand == kA ? a : b).bytes().begin() + i * std::ssize(bytes));
      }
      reference_matmul(parts[kA].view().transposed(), parts[kB], {span_sums[first], {side, side}},
                       {});
    }
    for (std::int64_t i = 0; i < spans; ++i)
      std::ranges::transform(expected, span_sums[i % kSpans], expected.begin(), std::plus());

    const Tensor c(Layout(DType::f32, {side, side}));
    matmul(a.view().transposed(), b, c, {.strategy = stream_k});
    EXPECT_TRUE(same_bits(c, {expected, {side, side}})) << side;
  }
}

TEST_F(Huge, OnTheDeviceModel) {
  const std::vector strategies{iter_batch_basic, iter_batch, asw_basic, base};
  EXPECT_EQ(run("950pr", {61, 128, 128}, {}, strategies).size(), strategies.size());
  EXPECT_EQ(run("950pr", {kPeriod, 128}, {128, 128}, {b_full_load}).size(), 1);
  EXPECT_EQ(run("950pr", {kPeriod, 0}, {0, 4096}, {k_zero}).size(), 1);
}

TEST_F(Huge, SpecialCasesOnTheDeviceModel) {
  EXPECT_EQ(run("950pr", {61, 300, 1}, {61, 1, 300}, {to_mul}).size(), 1);
  EXPECT_EQ(run("950pr", {kPeriod, 16, 64}, {kPeriod, 64, 16}, {merge_batch}).size(), 1);
  EXPECT_EQ(run("950pr", {61, 2, 128, 128}, {61, 1, 128, 16}, {iter_batch_broadcast}).size(), 1);
  EXPECT_EQ(run("950pr", {128, 128}, {61, 128, 128}, {a_full_load}).size(), 1);
}

// A row of A is zero but at its two ends, which different cores read, so its sum is exact.
TEST_F(Huge, LongSumsOnTheDeviceModel) {
  constexpr std::int64_t kRows = 16;
  constexpr std::int64_t kBatches = 15;
  constexpr std::int64_t kDepth = kBeyond / kRows / (kBatches - 1);
  const Tensor a(Layout(DType::bf16, {kBatches, kRows, kDepth}));
  Tensor b(Layout(DType::bf16, {kDepth, 1}));
  const Tensor c(Layout(DType::bf16, {kBatches, kRows, 1}));
  const Tensor expected(c.view());
  std::ranges::fill(a.bytes(), '\0');
  for_each_index(c.view().shape, [&](const Dims& at) {
    set(a, at, at[1]);
    set(a, {at[0], at[1], kDepth - 1}, at[0] * kRows + 1);
    set(expected, at, at[0] * kRows + 1 + at[1]);
  });
  matmul(a, b.fill(1), c, {.strategy = stream_k, .target = "950pr"});
  EXPECT_TRUE(same_bits(c, expected));
}

}  // namespace
}  // namespace batchmm::test
