// What the device model's calls compute, against Huawei's documented layouts and rounding.
#include <cmath>

#include "support/non_finite.hpp"
#include "support/small_kernels.hpp"

namespace batchmm::test {
namespace {

using testing::ElementsAre;
using testing::IsNan;

constexpr float kLargest = std::numeric_limits<float>::max();

template <class T>
class ModelLayouts : public testing::Test {};
using InputTypes = testing::Types<half, bfloat16_t, float>;
TYPED_TEST_SUITE(ModelLayouts, InputTypes, );

// Element (line, k) of an operand in L1, L0A or L0B, whose lines are padded to `lines`.
template <class T>
int nz_offset(int line, int k, int lines) {
  constexpr int kC0 = 32 / sizeof(T);
  return k / kC0 * lines * kC0 + line * kC0 + k % kC0;
}

// The host lays the operands out, and the copies on their way only move bytes.
TYPED_TEST(ModelLayouts, MmadReadsNzAndZn) {
  CubeTile<TypeParam> tile(32, 48, 16);
  std::vector<TypeParam> a(tile.a.size());
  std::vector<TypeParam> b(tile.b.size());
  for (int k = 0; k < 48; ++k) {
    for (int m = 0; m < 32; ++m) a[nz_offset<TypeParam>(m, k, 32)] = tile.a[m * 48 + k];
    for (int n = 0; n < 16; ++n) b[nz_offset<TypeParam>(n, k, 16)] = tile.b[n * 48 + k];
  }
  const auto nz_a = global<TypeParam>(tile.device.input("nz a", a));
  const auto nz_b = global<TypeParam>(tile.device.input("nz b", b));
  tile.fetch_a.ndNum = tile.fetch_b.ndNum = 0;
  tile.load_a = {.mStep = 3 * sizeof(TypeParam), .kStep = 1};
  tile.load_b = {.mStep = 3 * sizeof(TypeParam) / 2, .kStep = 1};
  tile.set_up = [&] {
    DataCopy(tile.l1_a, nz_a, a.size());
    DataCopy(tile.l1_b, nz_b, b.size());
  };
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_EQ(tile.c, tile.expected());
}

TYPED_TEST(ModelLayouts, NdToNzFillsARowsTailWithZeros) {
  CubeTile<TypeParam> tile(17, 21, 18);
  tile.product.k = 24;
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_EQ(tile.c, tile.expected());
}

TYPED_TEST(ModelLayouts, ATransposingLoadTakesBAsKByN) {
  constexpr int kK = 48;
  constexpr int kN = 32;
  CubeTile<TypeParam> tile(16, kK, kN);
  std::vector<TypeParam> b(tile.b.size());
  for (int i = 0; i < kK * kN; ++i) b[i] = tile.b[i % kN * kK + i / kN];
  tile.gm_b = global<TypeParam>(tile.device.input("b by k", b));
  std::tie(tile.fetch_b, tile.load_b) = tile.feed(kK, kN);
  tile.load_b.ifTranspose = true;
  tile.load_b.dstStride = kN / 16;
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_EQ(tile.c, tile.expected());
}

TYPED_TEST(ModelLayouts, GemvReadsAAsAFlatVector) {
  CubeTile<TypeParam> tile(1, 40, 20);
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_EQ(tile.c, tile.expected());
  tile.product.disableGemv = false;
  EXPECT_TRUE(tile.blames(tile.run(), "unwritten memory", "drain", "L1"));
  tile.fetch_a.dstNzC0Stride = tile.load_a.kStep = 1;
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_EQ(tile.c, tile.expected());
}

// With B an identity, C is the part of A that reached L0A. A[row, column] is 32 * row + column.
struct Window : CubeTile<> {
  Window() : CubeTile<>(64, 32, 32) {
    for (int i = 0; i < 64 * 32; ++i) a[i] = half(i);
    for (int i = 0; i < 32 * 32; ++i) b[i] = half(i % 33 == 0 ? 1 : 0);
    product.cmatrixInitVal = true;
  }
};

TEST(ModelCopies, LoadDataStartsAtAFractal) {
  Window tile;
  tile.load_a = {.mStartPosition = 2, .kStartPosition = 1, .mStep = 1, .kStep = 1, .srcStride = 4};
  tile.product.m = tile.product.k = tile.drain.mSize = tile.drain.srcStride = 16;
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_THAT((std::array{tile.c[0], tile.c[15], tile.c[32]}), ElementsAre(1040, 1055, 1072));
}

TEST(ModelCopies, NdToNzInterleavesTwoMatrices) {
  Window tile;
  tile.fetch_a = {.ndNum = 2,
                  .nValue = 32,
                  .dValue = 32,
                  .srcNdMatrixStride = 1024,
                  .srcDValue = 32,
                  .dstNzC0Stride = 64,
                  .dstNzNStride = 2,
                  .dstNzMatrixStride = 16};
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_THAT((std::array{tile.c[17], tile.c[32 + 17], tile.c[64 + 17]}),
              ElementsAre(17, 1041, 49));
}

TEST(ModelCopies, FixpipeReadsNz) {
  Window tile;
  // Each strip of 16 columns, from its row 3, is taken as a matrix of its own.
  tile.drain = {.nSize = 2,
                .mSize = 2,
                .srcStride = 64,
                .dstStride = 2,
                .params = {.ndNum = 2, .srcNdStride = 64, .dstNdStride = 4}};
  const std::string error = tile.launch(KernelKind::cube, 1, [&] {
    tile.multiply();
    Fixpipe(tile.gm_c, tile.sums[3 * 16], tile.drain);
  });
  ASSERT_EQ(error, kNoError);
  EXPECT_THAT(std::span(tile.c).first(9), ElementsAre(96, 97, 128, 129, 112, 113, 144, 145, 0));
}

// Runs `body` on a vector core, with `numbers` at the start of UB, and returns the first `count`
// elements of what is at byte 1024 afterwards.
template <class Out = float, class In, class Body>
std::vector<float> through_ub(const std::vector<In>& numbers, std::uint32_t count,
                              const Body& body) {
  Script script;
  std::vector<Out> result(count);
  const auto from = global<In>(script.device.input("in", numbers));
  const auto to = global<Out>(script.device.output("out", result));
  const std::string error = script.launch(KernelKind::vector, 1, [&] {
    DataCopyPad(in_ub<In>(0), from, {1, static_cast<std::uint32_t>(numbers.size() * sizeof(In))},
                {});
    PipeBarrier<PIPE_ALL>();
    body(in_ub<Out>(1024), in_ub<In>(0), from);
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(to, in_ub<Out>(1024), {1, static_cast<std::uint32_t>(count * sizeof(Out))});
  });
  EXPECT_EQ(error, kNoError);
  return widened(result);
}

TEST(ModelCopies, DataCopyPadPadsEachBlock) {
  const auto padded = through_ub(rising(16), 16, [](auto to, auto /*ub*/, auto gm) {
    DataCopyPad(to, gm, {.blockCount = 2, .blockLen = 12, .srcStride = 8}, {true, 1, 2, -1});
  });
  EXPECT_THAT(padded, ElementsAre(-1, 0, 1, 2, -1, -1, -1, -1, -1, 5, 6, 7, -1, -1, -1, -1));

  VectorSum s;
  for (const DataCopyPadExtParams<float> pad :
       {DataCopyPadExtParams<float>{false, 0, 5, 1}, {true, 0, 0, 1}}) {
    const std::string message = s.launch(KernelKind::vector, 1, [&] {
      DataCopyPad(s.ub_x, s.gm_x, {.blockLen = 12}, pad);
      s.order<HardEvent::MTE2_MTE3>();
      if (s.step("store")) DataCopy(s.gm_z, s.ub_x, 8);
    });
    EXPECT_TRUE(s.blames(message, "unwritten memory", "store", "byte 12 of z"));
  }
}

TEST(ModelCopies, DataCopyCountsInBlocks) {
  Script script;
  const std::vector<float> x = rising(40);
  std::vector<float> y(40, -1);
  const auto from = global<float>(script.device.input("x", x));
  const auto to = global<float>(script.device.output("y", y));
  const std::string error = script.launch(KernelKind::vector, 1, [&] {
    DataCopy(in_ub(0), from, {.blockCount = 2, .blockLen = 1, .srcGap = 3, .dstGap = 1});
    script.order<HardEvent::MTE2_MTE3>();
    DataCopy(to, in_ub(0), {.blockCount = 2, .blockLen = 1, .srcGap = 1, .dstGap = 0});
    DataCopy(to[24], in_ub(0), 15);
  });
  ASSERT_EQ(error, kNoError);
  EXPECT_THAT((std::array{y[7], y[8], y[16], y[31], y[32]}), ElementsAre(7, 32, -1, 7, -1));
}

TEST(ModelArithmetic, BrcbAndARepeatedMulMakeAnOuterProduct) {
  const auto product = through_ub(rising(16, 1), 64, [](auto to, auto from, auto /*gm*/) {
    Brcb(in_ub(512), from, 1, {});
    PipeBarrier<PIPE_V>();
    Mul(to, in_ub(512), from[8], 8, 8, {.dstRepStride = 1, .src0RepStride = 1, .src1RepStride = 0});
  });
  for (int row = 0; row < 8; ++row) {
    for (int column = 0; column < 8; ++column)
      EXPECT_EQ(product[8 * row + column], (row + 1) * (column + 9));
  }
}

// Each of `numbers`, times 1, from the cube.
template <class Out = float>
std::vector<float> through_cube(const std::vector<float>& numbers,
                                const std::function<void()>& set_up) {
  CubeTile<float, Out> tile(static_cast<int>(numbers.size()), 1, 1);
  std::ranges::copy(numbers, tile.a.begin());
  tile.b[0] = 1;
  tile.set_up = set_up;
  EXPECT_EQ(tile.run(), kNoError);
  return widened(tile.c);
}

template <class Out>
std::vector<float> through_cast(const std::vector<float>& numbers,
                                const std::function<void()>& set_up) {
  return through_ub<Out>(numbers, numbers.size(), [&](auto to, auto from, auto /*gm*/) {
    set_up();
    Cast(to, from, RoundMode::CAST_RINT, numbers.size());
  });
}

void pass_infinities() {
  SetCtrlSpr<48, 48>(1);
  InitSocState();  // It leaves that bit alone.
}

TEST(ModelArithmetic, MmadSaturatesUnlessBit48IsSet) {
  const std::vector numbers{kInf, -kInf, kNan, 3.0F};
  EXPECT_THAT(through_cube(numbers, pass_infinities), ElementsAre(kInf, -kInf, IsNan(), 3));

  // The bit is set for the Fixpipe alone, so that it cannot be the one that saturates.
  CubeTile<float> tile(4, 1, 1);
  std::ranges::copy(numbers, tile.a.begin());
  tile.b[0] = 2;
  const std::string error = tile.launch(KernelKind::cube, 1, [&] {
    tile.multiply();
    pass_infinities();
    Fixpipe(tile.gm_c, tile.sums, tile.drain);
  });
  ASSERT_EQ(error, kNoError);
  EXPECT_THAT(tile.c, ElementsAre(kLargest, -kLargest, 0, 6));
}

TEST(ModelArithmetic, FixpipeAndCastSaturateUnlessBit48IsSet) {
  const std::vector numbers{65520.0F, -kLargest, kNan};
  for (const auto to_f16 : {through_cube<half>, through_cast<half>}) {
    EXPECT_THAT(to_f16(numbers, InitSocState), ElementsAre(65504, -65504, 0));
    EXPECT_THAT(to_f16(numbers, pass_infinities), ElementsAre(kInf, -kInf, IsNan()));
  }
  for (const auto to_bf16 : {through_cube<bfloat16_t>, through_cast<bfloat16_t>}) {
    EXPECT_THAT(to_bf16(numbers, InitSocState), ElementsAre(65536, -0x1.fep127F, 0));
    EXPECT_THAT(to_bf16(numbers, pass_infinities), ElementsAre(65536, -kInf, IsNan()));
  }
}

TEST(ModelArithmetic, FixpipeAndCastRoundToNearestEven) {
  for (const auto to_f16 : {through_cube<half>, through_cast<half>}) {
    EXPECT_THAT(to_f16({2049, 2051, 2049.5, 0x3p-25F}, InitSocState),
                ElementsAre(2048, 2052, 2050, 0x1p-23F));
  }
  for (const auto to_bf16 : {through_cube<bfloat16_t>, through_cast<bfloat16_t>})
    EXPECT_THAT(to_bf16({257, 259, -257.5}, InitSocState), ElementsAre(256, 260, -258));
}

TEST(ModelArithmetic, OfVectorArithmeticOnlyF16Saturates) {
  const auto square = [](auto to, auto from, auto /*gm*/) { Mul(to, from, from, 1); };
  EXPECT_THAT(through_ub<half>(std::vector{half(300)}, 1, square), ElementsAre(65504));
  EXPECT_THAT(through_ub(std::vector{1e30F}, 1, square), ElementsAre(kInf));
}

TEST(ModelArithmetic, Hf32KeepsTenFractionBits) {
  const std::vector<float> numbers{2049, 2051, -2049, 2048.5};
  const auto hf32 = [](HF32TransMode mode) {
    return [mode] {
      SetHF32Mode(HF32Mode::ENABLE);
      SetHF32TransMode(mode);
    };
  };
  EXPECT_EQ(through_cube(numbers, InitSocState), numbers);
  EXPECT_THAT(through_cube(numbers, hf32(HF32TransMode::NEAREST_EVEN)),
              ElementsAre(2048, 2052, -2048, 2048));
  EXPECT_THAT(through_cube(numbers, hf32(HF32TransMode::NEAREST_ZERO)),
              ElementsAre(2050, 2052, -2050, 2048));
}

TEST(ModelArithmetic, ABeatIsSummedBeforeItIsAddedToL0C) {
  CubeTile<float> tile(1, 16, 1);
  std::ranges::fill(tile.b, 1);
  std::ranges::fill(tile.a, 1);
  // The first beat's ones are lost one by one, and the second's arrive together.
  tile.a[0] = 0x1p24F;
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_THAT(tile.c, ElementsAre(0x1p24F + 8));
}

TEST(ModelArithmetic, FixpipesOfManyCoresAddAtomically) {
  CubeTile<> tile;
  const auto kernel = [&] {
    tile.multiply();
    SetAtomicAdd<float>();
    if (tile.step("add")) Fixpipe(tile.gm_c, tile.sums, tile.drain);
  };
  EXPECT_TRUE(
      tile.blames(tile.launch(KernelKind::cube, 1, kernel), "unwritten memory", "add", "GM"));
  std::vector<float> totals(tile.c.size(), 0.5);
  tile.gm_c = global<float>(tile.device.in_out("totals", totals));
  ASSERT_EQ(tile.launch(KernelKind::cube, 5, kernel), kNoError);
  std::vector<float> expected = tile.expected();
  for (float& total : expected) total = 5 * total + 0.5F;
  EXPECT_EQ(totals, expected);
}

TEST(ModelArithmetic, SingleValuesInGmSteerAKernel) {
  Script script;
  std::vector<std::int64_t> numbers{3, 0, 0, 0, 0};
  const auto gm = global<std::int64_t>(script.device.in_out("numbers", numbers));
  const std::string error = script.launch(KernelKind::cube, 1, [&] {
    for (std::int64_t i = 1; i <= gm.GetValue(0); ++i) gm.SetValue(i, gm.GetValue(i - 1) << 20);
  });
  ASSERT_EQ(error, kNoError);
  EXPECT_THAT(numbers, ElementsAre(3, 3LL << 20, 3LL << 40, 3LL << 60, 0));
}

}  // namespace
}  // namespace batchmm::test
