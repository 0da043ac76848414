// A packed B gives the bits of the plain one.
#include "cpu/run/packed.hpp"

#include <gmock/gmock.h>

#include "cpu/run/execute.hpp"
#include "support/oracle.hpp"
#include "support/reference.hpp"
#include "support/thinning.hpp"

namespace batchmm::test {
namespace {

using testing::HasSubstr;

BATCHMM_TEST_EACH_DTYPE(Packing);

TEST_P(Packing, StripsMatchTheReferenceOnEveryInstructionSet) {
  int in_strips = 0;
  for (int trial = 0; trial < 24; ++trial) {
    if (trial > 2 && is_thinned_out()) continue;
    const std::int64_t k = trial % 8 == 0 ? draw(random, 4097, 4400) : draw(random, 16, 600);
    const std::int64_t n = draw(random, trial % 8 == 0 ? 256 : 64, 330);
    const Dims a_shape{draw(random, 1, 2), 1, draw(random, 1, trial % 8 == 0 ? 2 : 30), k};
    const Dims b_shape{draw(random, 1, 2), k, n};
    Tensor a(scrambled(dtype, a_shape, true, random));
    Tensor b(scrambled(dtype, b_shape, true, random));
    Tensor bias(Layout(dtype, {n}));
    const Layout c = scrambled(dtype, product_shape(a_shape, b_shape), false, random);
    const Options options =
        trial % 2 == 0 ? Options{} : Options{.alpha = 0.5, .bias = bias.randomize(random)};
    const Tensor expected(c);
    reference_matmul(a.randomize(random), b.randomize(random), expected, options);
    for (const cpu::Isa isa : runnable_isas()) {
      const cpu::PackedOperand packed(b, isa);
      const Tensor unpacked(Layout(dtype, b_shape));
      packed.unpack(unpacked);
      ASSERT_TRUE(same_bits(unpacked, b));
      if (!packed.in_strips()) continue;
      ++in_strips;
      for (const cpu::Machine& machine : {usual_machine(isa, 3), cramped_machine(isa, 5)}) {
        const Tensor actual(c);
        const Problem problem(a.view(), packed.view(), c, options);
        const auto bytes = [](const void* data) {
          return static_cast<char*>(const_cast<void*>(data));
        };
        execute(problem, cpu::Plan(problem, machine, std::nullopt, true),
                {bytes(a.view().data), bytes(packed.view().data), bytes(actual.view().data),
                 nullptr, bytes(bias.view().data)});
        ASSERT_TRUE(same_bits(actual, expected)) << "trial " << trial;
      }
    }
  }
  EXPECT_TRUE(in_strips > 0 || size_of(dtype) == 2);
}

TEST_P(Packing, ServesEveryShapeAndOption) {
  for (const Dims& b_shape : {Dims{3, 3, 3}, Dims{3, 500, 2}, Dims{3, 70, 130}, Dims{3, 0, 70},
                              Dims{3, 20, 0}, Dims{1, 1, 1}}) {
    Tensor a(Layout(dtype, {3, 5, b_shape[1]}));
    Tensor b(column_major(dtype, b_shape));
    a.randomize(random);
    const Packed packed(b.randomize(random));
    EXPECT_EQ(packed.shape(), b_shape);
    for (const Options& options :
         {Options{}, Options{.sum_batch = true}, Options{.strategy = Strategy::base}}) {
      const Layout c(dtype, {options.sum_batch ? 1 : 3, 5, b_shape[2]});
      const Tensor expected(c);
      const Tensor actual(c);
      matmul(a, b, expected, options);
      matmul(a, packed, actual, options);
      EXPECT_TRUE(same_bits(actual, expected)) << to_string(b_shape);
    }
  }
}

TEST(Packed, OutlivesItsSourceAndLetsCBeA) {
  const Layout square(DType::f32, {100, 100});
  const Packed packed(Tensor(square).fill(2));
  Tensor a(square);
  matmul(a.fill(1), packed, a);
  EXPECT_TRUE(same_bits(a, Tensor(square).fill(200)));
  matmul(a.fill(1), packed, a, {.target = "950pr"});
  EXPECT_TRUE(same_bits(a, Tensor(square).fill(200)));
}

TEST(Packed, RefusesBadInput) {
  const Tensor square(Layout(DType::f32, {100, 100}));
  const Tensor vector(Layout(DType::f32, {100}));
  const Tensor wide(Layout(DType::f32, {2, 99}));
  EXPECT_THAT(error_of([&] { Packed{vector}; }),
              HasSubstr("B is 100, but needs at least two axes"));
  EXPECT_THAT(error_of([&] { Packed{ConstView(nullptr, square.view())}; }),
              HasSubstr("its data is null"));
  EXPECT_THAT(error_of([&] { matmul(wide, Packed(square), square); }),
              HasSubstr("A is 2x99 and B is 100x100"));
  EXPECT_THAT(error_of([&] { Packed(square).unpack(wide); }), HasSubstr("but the copy is 2x99"));
  View one_row = square.view();
  one_row.strides[0] = 0;
  EXPECT_THAT(error_of([&] { Packed(square).unpack(one_row); }), HasSubstr("overlaps itself"));
}

}  // namespace
}  // namespace batchmm::test
