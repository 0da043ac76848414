// tests/python compares integers with NumPy over shapes and strides. These are the C++ API's rules.
#include <gmock/gmock.h>

#include "cpu/run/execute.hpp"
#include "support/oracle.hpp"

namespace batchmm::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Integers, AreExactAndWrapAround) {
  const std::vector<std::int64_t> large{(std::int64_t{1} << 31) + 1, 1};
  std::int64_t square = 0;
  matmul({large, {1, 2}}, {large, {2, 1}}, {&square, {1, 1}});
  EXPECT_EQ(square, (std::int64_t{1} << 62) + (std::int64_t{1} << 32) + 2);

  std::vector<std::uint16_t> most(4, 65535);
  matmul({most, {2, 2}}, {most, {2, 2}}, {most, {2, 2}});
  EXPECT_THAT(most, ElementsAre(2, 2, 2, 2));
}

TEST(Integers, AreTheSameOnEachInstructionSet) {
  constexpr std::int64_t kSide = 131;
  Random random(1);
  std::vector<std::uint32_t> a(kSide * kSide);
  for (std::uint32_t& element : a) element = random();
  std::vector<std::uint32_t> expected(a.size());
  for_each_index({kSide, kSide, kSide}, [&](const Dims& i) {
    expected[i[0] * kSide + i[2]] += a[i[0] * kSide + i[1]] * a[i[1] * kSide + i[2]];
  });
  const Layout layout(DType::i32, {kSide, kSide});
  const Problem problem(layout, layout, layout, {});
  for (const cpu::Isa isa : runnable_isas()) {
    std::vector<std::uint32_t> c(a.size());
    char* input = reinterpret_cast<char*>(a.data());
    cpu::execute(problem, cpu::Plan(problem, usual_machine(isa, 1), std::nullopt),
                 {input, input, reinterpret_cast<char*>(c.data())});
    EXPECT_EQ(c, expected);
  }
}

TEST(Integers, TakeTheWholeEpilogue) {
  const std::vector<std::int8_t> a{1, 2, 3, 4};
  const std::vector<std::int8_t> bias{10, 20};
  std::vector<std::int8_t> c{1, -1};
  const View output(c, {1, 2});
  matmul(
      {a, {2, 1, 2}}, {a, {2, 2}}, output,
      {.alpha = -2, .beta = 3, .addend = output, .bias = ConstView(bias, {2}), .sum_batch = true});
  EXPECT_THAT(c, ElementsAre(-2 * 22 + 3 + 10, -2 * 32 - 3 + 20));
}

TEST(Integers, AreRefusedWhereTheyMeanNothing) {
  const Layout layout(DType::i16, {2, 2});
  EXPECT_THAT(Plan(layout, layout, layout).explain(), HasSubstr("plain loops over integers"));
  EXPECT_THAT(error_of([&] { Plan(layout, layout, layout, {.alpha = 0.5}); }),
              HasSubstr("alpha is 0.5, but with integers"));
  EXPECT_THAT(error_of([&] {
                Plan(layout, layout, {DType::f32, {2, 2}});
              }),
              HasSubstr("C is f32, but with i16 inputs it must be i16"));
  EXPECT_THAT(error_of([&] { Plan(layout, layout, layout, {.target = "950pr"}); }),
              HasSubstr("but A and B are i16"));
  EXPECT_THAT(error_of([&] { Plan(layout, layout, layout, {.strategy = Strategy::stream_k}); }),
              HasSubstr("no strategy stream_k"));
}

}  // namespace
}  // namespace batchmm::test
