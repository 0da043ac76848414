// tests/aclnn compares casts with NumPy over all dtypes. These are the fast paths and the layouts.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "support/oracle.hpp"

namespace batchmm::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
void check_every_sixteen_bits() {
  std::vector<float> wide;
  for (std::uint32_t high = 0; high <= 0xffff; ++high) {
    for (const std::uint32_t low : {0, 1, 0x1000, 0x8000, 0xffff})
      wide.push_back(std::bit_cast<float>(high << 16 | low));
  }
  wide.pop_back();
  const Dims shape{std::ssize(wide)};
  std::vector<T> narrow(wide.size());
  std::vector<float> back(wide.size());
  convert({wide, shape}, {narrow, shape});
  convert({narrow, shape}, {back, shape});
  for (std::size_t i = 0; i < wide.size(); ++i) {
    const auto expected = static_cast<float>(T(wide[i]));
    if (std::isnan(expected) && std::isnan(back[i])) continue;
    ASSERT_EQ(std::bit_cast<std::uint32_t>(back[i]), std::bit_cast<std::uint32_t>(expected))
        << wide[i];
  }
}

TEST(Conversion, RoundsToF16AsTheScalarDoes) { check_every_sixteen_bits<f16>(); }
TEST(Conversion, RoundsToBf16AsTheScalarDoes) { check_every_sixteen_bits<bf16>(); }

TEST(Conversion, TakesAnyStrides) {
  Random random(1);
  for (int trial = 0; trial < 400; ++trial) {
    Dims shape;
    for (int axis = trial % 5; axis > 0; --axis)
      shape.push_back(draw(random, 1, axis == 1 ? 40 : 5));
    Tensor from(scrambled(kDTypes[trial % 4], shape, true, random));
    const Tensor actual(scrambled(kDTypes[trial / 4 % 4], shape, false, random));
    convert(from.randomize(random), actual);
    ASSERT_TRUE(same_bits(actual, Tensor(actual.view()).copy_values(from)));
  }
}

TEST(Conversion, MayOverlapItsSource) {
  std::vector<std::int16_t> square{1, 2, 3, 4};
  convert(ConstView(square, {2, 2}).transposed(), {square, {2, 2}});
  EXPECT_THAT(square, ElementsAre(1, 3, 2, 4));
}

TEST(Conversion, ErrorsNameTheCause) {
  const Layout pair(DType::f32, {2});
  EXPECT_THAT(error_of([&] { Conversion(pair, {DType::f16, {3}}); }), HasSubstr("the copy is 3"));
  EXPECT_THAT(error_of([&] {
                Conversion(pair, {DType::f16, {2}, {0}});
              }),
              HasSubstr("overlaps itself"));
  EXPECT_THAT(error_of([&] { convert({nullptr, pair}, Tensor(pair)); }), HasSubstr("is null"));
}

TEST(Conversion, FromNzUndoesToNz) {
  Random random(1);
  for (const Layout& layout :
       {Layout(DType::f32, {2, 19, 21}), column_major(DType::bf16, {3, 33, 17}),
        Layout(DType::f16, {5, 40}, {100, 2})}) {
    Tensor b(layout);
    std::vector<char> nz(nz_bytes(layout));
    to_nz(b.randomize(random), nz.data());
    const Tensor back(layout);
    from_nz(nz.data(), back);
    EXPECT_TRUE(same_bits(back, b));
  }
}

}  // namespace
}  // namespace batchmm::test
