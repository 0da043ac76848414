// What the C++ API accepts, and what it says of the rest.
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <set>

#include "support/oracle.hpp"
#include "support/reference.hpp"
#include "support/thinning.hpp"

namespace batchmm::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string refusal(const Layout& a, const Layout& b, const Layout& c,
                    const Options& options = {}) {
  return error_of([&] { return Plan(a, b, c, options); });
}

TEST(Operands, KnownProductWithTheWholeEpilogue) {
  const std::vector<float> a{1, 2, 3, 4, 5, 6, 7, 8};
  const std::vector<float> b{1, 10, 100, 1000};
  const std::vector<float> bias{0.5, 0.25};
  std::vector<float> c(8, 1);
  matmul({a, {2, 2, 2}}, ConstView(b, {2, 2}).transposed(), {c, {2, 2, 2}},
         {.alpha = 2, .beta = -3, .addend = {{c, {2, 2, 2}}}, .bias = {{bias, {2}}}});
  EXPECT_THAT(c, ElementsAre(39.5, 4197.25, 83.5, 8597.25, 127.5, 12997.25, 171.5, 17397.25));
}

TEST(Operands, ThirtyBatchAxes) {
  Dims a;
  Dims b;
  for (int axis = 0; axis < kMaxRank - 2; ++axis) {
    a.push_back(axis % 4 == 0 || axis == 29 ? 2 : 1);
    b.push_back(axis % 8 == 2 || axis == 29 ? 2 : 1);
  }
  for (Dims* shape : {&a, &a, &b, &b}) shape->push_back(2);
  Random random(1);
  EXPECT_TRUE(all_strategies_match_on_random(f32(a), f32(b), f32(product_shape(a, b)), random));
  EXPECT_EQ(error_of([&] { a.push_back(1); }), "a tensor has more than 32 axes");
}

// Address space that takes memory only where it is touched.
std::shared_ptr<float> reserve(std::int64_t elements, int protection) {
  const std::int64_t bytes = elements * 4;
  void* memory =
      mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<float*>(memory), [=](float* data) { munmap(data, bytes); }};
}

TEST(Operands, OffsetsBeyondThirtyTwoBits) {
  constexpr std::int64_t kFar = (std::int64_t{1} << 32) + 64;
  const auto memory = reserve(2 * kFar, PROT_READ | PROT_WRITE);
  Random random(1);
  for (const Dims& strides : {Dims{kFar, 2, 1}, Dims{2, kFar, 1}, Dims{2, 1, kFar}}) {
    const View far(memory.get(), {2, 2, 2}, strides);
    Tensor near(f32({2, 2, 2}));
    const Tensor expected(f32({2, 2, 2}));
    near.randomize(random);
    reference_matmul(near, near, expected, {});
    matmul(near, near, far);
    EXPECT_TRUE(same_bits(far, expected));
    EXPECT_TRUE(all_strategies_match(far, far, f32({2, 2, 2}), {.addend = far}));
  }
}

TEST(Operands, BetaZeroNeverReadsTheAddend) {
  const auto unreadable = reserve(4096, PROT_NONE);
  Random random(1);
  for (const std::int64_t k : {0, 1, 3, 300}) {
    EXPECT_TRUE(
        all_strategies_match_on_random(f32({2, 4, k}), f32({2, k, 4}), f32({2, 4, 4}), random,
                                       {.beta = 0, .addend = {{unreadable.get(), {2, 4, 4}}}}));
  }
}

TEST(Operands, EmptySumsLeaveTheEpilogueAndEmptyOutputsNothing) {
  const float* none = nullptr;
  const std::vector<float> bias{1, 2};
  std::vector<float> c(4, 5);
  matmul({none, {2, 0}}, {none, {0, 2}}, {c, {2, 2}},
         {.beta = 2, .addend = {{c, {2, 2}}}, .bias = {{bias, {2}}}});
  EXPECT_THAT(c, ElementsAre(11, 12, 11, 12));
  matmul({none, {0, 2, 3}}, {none, {0, 3, 2}}, {c.data(), {0, 2, 2}});
  EXPECT_THAT(c, ElementsAre(11, 12, 11, 12));
  matmul({none, {0, 2, 3}}, {none, {0, 3, 2}}, {c, {2, 2}}, {.sum_batch = true});
  EXPECT_THAT(c, ElementsAre(0, 0, 0, 0));
}

BATCHMM_TEST_EACH_DTYPE(Overlap);

TEST_P(Overlap, OutputOverAnyInputGivesTheRightAnswer) {
  for (const std::int64_t side : {3, 40, thinning() > 1 ? 70 : 270}) {
    for (int overlapped = 0; overlapped < 6; ++overlapped) {
      Tensor memory(Layout(dtype, {3, side, side}));
      Tensor other(Layout(dtype, {2, side, side}));
      memory.randomize(random);
      other.randomize(random);
      const View c(memory.view().data, other.view());
      const View shifted(static_cast<char*>(c.data) + (side + 1) * size_of(dtype), c);
      const View a = overlapped == 0 ? c : other;
      const View b = overlapped == 1 ? shifted.transposed() : other;
      Options options;
      if (overlapped == 2) options.addend = c;
      if (overlapped == 3) options.addend = c.transposed();
      if (overlapped == 4) options.addend = {c.data, Layout(dtype, {side, side})};
      if (overlapped == 5) options.bias = {c.data, Layout(dtype, {side})};
      const Tensor expected(c);
      reference_matmul(a, b, expected, options);
      matmul(a, b, c, options);
      ASSERT_TRUE(same_bits(c, expected)) << "case " << overlapped << ", side " << side;
    }
  }
}

TEST_P(Overlap, SummedProductIntoAStridedPartOfA) {
  Tensor a(Layout(dtype, {2, 3, 5, 5}));
  a.randomize(random);
  const View c(a.view().data, Layout(dtype, {2, 1, 5, 5}, {75, 0, 1, 5}));
  const Tensor expected(Layout(dtype, c.shape));
  reference_matmul(a, a, expected, {.sum_batch = true});
  matmul(a, a, c, {.sum_batch = true});
  EXPECT_TRUE(same_bits(c, expected));
}

TEST(Operands, AnOutputIsRefusedExactlyWhenItOverlapsItself) {
  Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    Layout c =
        f32({draw(random, 1, 4), draw(random, 1, 4), draw(random, 1, 4), draw(random, 1, 4)});
    for (std::int64_t& stride : c.strides) stride = draw(random, -40, 40);
    std::set<std::int64_t> offsets;
    for_each_index(c.shape, [&](const Dims& index) { offsets.insert(offset_of(c, index)); });
    const bool overlaps = std::ssize(offsets) < c.size();
    refused += overlaps ? 1 : 0;
    ASSERT_THAT(refusal(f32({c.shape[0], c.shape[1], c.shape[2], 2}), f32({2, c.shape[3]}), c),
                HasSubstr(overlaps ? "C overlaps itself" : "no error"));
  }
  EXPECT_GT(refused, 1000);
  EXPECT_LT(refused, 4000);
}

TEST(BadInput, ShapesNameTheOperandAndTheCause) {
  EXPECT_EQ(refusal(f32({2, 3}), f32({4, 5}), f32({2, 5})),
            "A is 2x3 and B is 4x5: A has K = 3 but B has K = 4");
  EXPECT_EQ(refusal(f32({2, 1, 1}), f32({3, 1, 1}), f32({3, 1, 1})),
            "A is 2x1x1 and B is 3x1x1: batch extents 2 and 3 do not broadcast");
  EXPECT_THAT(refusal(f32({3}), f32({3, 1}), f32({1})),
              HasSubstr("A is 3, but needs at least two axes"));
  EXPECT_THAT(refusal(f32({1, 3}), f32({}), f32({1})), HasSubstr("B is scalar"));
  EXPECT_EQ(refusal(f32({4, 2, 3}), f32({3, 5}), f32({2, 5})), "C is 2x5, but A @ B is 4x2x5");
  EXPECT_THAT(refusal(f32({4, 2, 3}), f32({3, 5}), f32({1, 5}), {.sum_batch = true}),
              HasSubstr("C is 1x5"));
  EXPECT_EQ(refusal(f32({2, 3}), f32({3, -5}), f32({2, 5})), "B has a negative extent: 3x-5");
  EXPECT_EQ(refusal({DType::f32, {2, 3}, {1}}, f32({3, 5}), f32({2, 5})),
            "A has 2 axes but 1 strides");
  std::vector<float> five(5);
  EXPECT_EQ(error_of([&] {
              return View(five, {2, 3});
            }),
            "shape 2x3 has 6 elements, but its container holds 5");
}

TEST(BadInput, SizesThatOverflow) {
  constexpr std::int64_t kBig = std::int64_t{1} << 31;
  EXPECT_THAT(refusal(f32({kBig, kBig, 4}), f32({4, 1}), f32({kBig, kBig, 1})),
              HasSubstr("A is too large"));
  EXPECT_THAT(refusal(f32({kBig, 1}), f32({1, kBig}), f32({kBig, kBig})),
              HasSubstr("C is too large"));
  EXPECT_THAT(refusal(f32({2, 2}), {DType::f32, {2, 2}, {INT64_MIN, 1}}, f32({2, 2})),
              HasSubstr("B is too large"));
  EXPECT_THAT(refusal(f32({kBig, 1, 1, 1}), f32({kBig, 1, 8}), f32({1, 8}), {.sum_batch = true}),
              HasSubstr("A @ B is too large"));
}

TEST(BadInput, TypesAndOptions) {
  const Layout square = f32({2, 2});
  const Layout half(DType::f16, {2, 2});
  const auto with = [&](const Options& options) {
    return refusal(square, square, square, options);
  };
  EXPECT_THAT(refusal(square, half, square), HasSubstr("B is f16, but A is f32"));
  EXPECT_EQ(refusal(square, square, half), "C is f16, but with f32 inputs it must be f32");
  EXPECT_EQ(refusal(half, half, {DType::bf16, {2, 2}}),
            "C is bf16, but with f16 inputs it must be f16 or f32");
  EXPECT_THAT(with({.addend = {{nullptr, f32({3})}}}),
              HasSubstr("addend is 3, which does not broadcast"));
  EXPECT_THAT(with({.bias = {{nullptr, square}}}),
              HasSubstr("bias is 2x2, but must be [N] or [batch..., 1, N]"));
  EXPECT_THAT(with({.bias = {{nullptr, f32({3, 1, 2})}}}),
              HasSubstr("bias is 3x1x2, which does not broadcast"));
  EXPECT_EQ(with({.beta = 2}), "beta is 2, but there is no addend");
  EXPECT_THAT(with({.threads = -1}), HasSubstr("threads is -1"));
  EXPECT_THAT(with({.target = "910b"}), HasSubstr("target '910b' is not available"));
  EXPECT_THAT(error_of([] { parse_strategy("fast"); }),
              HasSubstr("unknown strategy 'fast': expected one of k_zero,"));
}

TEST(BadInput, AddressesAreCheckedBeforeAnythingIsWritten) {
  const std::vector<float> a(8, 1);
  std::vector<float> c(4, 7);
  const Layout square = f32({2, 2});
  const Plan plan(square, square, square, {.bias = {{nullptr, f32({2})}}});
  const char* misaligned = reinterpret_cast<const char*>(a.data()) + 1;
  EXPECT_EQ(error_of([&] { plan.run(a.data(), a.data(), c.data()); }),
            "bias has elements, but its data is null");
  EXPECT_EQ(error_of([&] { plan.run(a.data(), misaligned, c.data(), {.bias = a.data()}); }),
            "B's data is not aligned to its 4-byte elements");
  EXPECT_EQ(error_of([&] {
              plan.run(a.data(), a.data(), c.data(), {a.data(), a.data()});
            }),
            "an addend was passed, but the plan has none");
  EXPECT_THAT(c, testing::Each(7));
  plan.run(a.data(), a.data(), c.data(), {.bias = a.data()});
  EXPECT_THAT(c, testing::Each(3));
}

}  // namespace
}  // namespace batchmm::test
