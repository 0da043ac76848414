// tests/python compares einsum with NumPy over random equations. These are about the lowering.
#include <gmock/gmock.h>

#include "einsum/lowering.hpp"
#include "support/ascend.hpp"
#include "support/oracle.hpp"

namespace batchmm::test {
namespace {

using testing::HasSubstr;

// The batch, M, N and K that the CPU works on.
std::string product_of(const char* equation, const Dims& a, const Dims& b) {
  const auto [left, right, c] = einsum_lowering::lower(equation, {DType::f32, a}, {DType::f32, b},
                                                       {DType::f32, einsum_shape(equation, a, b)});
  const Record record = Plan(left, right, c, {.sum_batch = true}).record();
  return concat(text_of(record, "batch_eff"), ' ', text_of(record, "m_eff"), ' ',
                text_of(record, "n_eff"), ' ', text_of(record, "k_eff"));
}

TEST(Einsum, BecomesTheProductThatItSpells) {
  EXPECT_EQ(product_of("bhqd,bhkd->bhqk", {2, 3, 40, 64}, {2, 3, 50, 64}), "6 40 50 64");
  EXPECT_EQ(product_of("...k,kn", {2, 3, 40, 64}, {64, 50}), "1 240 50 64");
  EXPECT_EQ(product_of("abij,ijcd->abcd", {5, 6, 7, 8}, {7, 8, 9, 10}), "1 30 90 56");
  EXPECT_EQ(product_of("ik,kj->ji", {30, 7}, {7, 20}), "1 20 30 7");
  EXPECT_EQ(product_of("iik,kj->j", {5, 5, 7}, {7, 20}), "1 1 20 35");
  EXPECT_EQ(product_of("i,j", {30}, {20}), "1 30 20 1");
}

TEST(Einsum, GivesTheBitsOfMatmulWhateverTheStrides) {
  Random random(1);
  Tensor a(Layout(DType::f32, {9, 21, 30}));
  Tensor b(Layout(DType::f32, {21, 30, 11}));
  const Tensor expected(Layout(DType::f32, {9, 11}));
  matmul({a.randomize(random).view().data, Layout(DType::f32, {9, 630})},
         {b.randomize(random).view().data, Layout(DType::f32, {630, 11})}, expected);
  for (int trial = 0; trial < 20; ++trial) {
    const Tensor actual(scrambled(DType::f32, {9, 11}, false, random));
    einsum("mij,ijn->mn", Tensor(scrambled(DType::f32, {9, 21, 30}, false, random)).copy_values(a),
           Tensor(scrambled(DType::f32, {21, 30, 11}, false, random)).copy_values(b), actual);
    ASSERT_TRUE(same_bits(actual, expected));
  }
}

TEST(Einsum, ErrorsNameTheCause) {
  const auto error = [](const char* equation, const Dims& a = {2, 3}, const Dims& b = {3, 4}) {
    return error_of([&] { einsum_shape(equation, a, b); });
  };
  EXPECT_EQ(error("ij,kj"), "einsum 'ij,kj' on 2x3 and 3x4: index 'j' has extents 3 and 4");
  EXPECT_THAT(error("ij"), HasSubstr("needs two operands"));
  EXPECT_THAT(error("i,jk"), HasSubstr("A has 2 axes, but 1 indices"));
  EXPECT_THAT(error("ii,jk"), HasSubstr("the diagonal of index 'i' in A has extents 2 and 3"));
  EXPECT_THAT(error("ij,jk->iz"), HasSubstr("index 'z' is in neither operand"));
  EXPECT_THAT(error("ij,jk->ii"), HasSubstr("index 'i' twice"));
  EXPECT_THAT(error("...j,jk->k"), HasSubstr("the output needs it too"));
  EXPECT_THAT(error("...,..."), HasSubstr("an axis under '...' has extents"));
  for (const char* equation :
       {"i1,jk", "i..,jk", "......,jk", "ij,jk->i->k", "ij,jk-k", "i\xce\xb1,jk"})
    EXPECT_THAT(error(equation), HasSubstr("may hold only the letters"));
  const Dims ones(std::vector<std::int64_t>(kMaxRank, 1));
  EXPECT_THAT(error("abcdefghijklmnopqrstuvwxyzABCDEFG,jk"), HasSubstr("a term has more than 32"));
  EXPECT_THAT(error("...,jk", ones), HasSubstr("the output has more than 32 axes"));
  EXPECT_THAT(error("abcdefghijklmnopqrstuvwxyzABCDEF,YZ", ones),
              HasSubstr("the output has more than 32 axes"));
  const Tensor square(Layout(DType::f32, {2, 2}));
  EXPECT_THAT(error_of([&] { einsum("ij,jk->i", square, square, square); }),
              HasSubstr("C is 2x2, but einsum 'ij,jk->i' gives 2"));
  EXPECT_THAT(error_of([&] { einsum("ij,jk", square, square, square, {.addend = square}); }),
              HasSubstr("takes no addend"));
}

}  // namespace
}  // namespace batchmm::test
