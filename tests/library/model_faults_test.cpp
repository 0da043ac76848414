// Plants one mistake at a time in a kernel's operands, and expects the device model to name its
// kind and its line.
#include "support/small_kernels.hpp"

namespace batchmm::test {
namespace {

using Tile = CubeTile<>;

template <class Kernel>
struct Mistake {
  const char* step;
  const char* detail;
  void (*plant)(Kernel&);
};

template <class Kernel>
void expect_caught(const char* kind, std::initializer_list<Mistake<Kernel>> mistakes) {
  for (const auto& [step, detail, plant] : mistakes) {
    Kernel kernel;
    plant(kernel);
    EXPECT_TRUE(kernel.blames(kernel.run(), kind, step, detail));
  }
}

template <class T>
void move_to(LocalTensor<T>& tensor, TPosition position, std::uint32_t address) {
  tensor = {position, address, 4096};
}

TEST(ModelFaults, TheKernelsAreCorrectToBeginWith) {
  Tile tile;
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_EQ(tile.c, tile.expected());
  VectorSum sum;
  ASSERT_EQ(sum.run(), kNoError);
  for (int i = 0; i < 20; ++i) EXPECT_EQ(sum.z[i], 200 + 4 * i);
}

TEST(ModelFaults, OverrunOfEachBuffer) {
  expect_caught<Tile>(
      "buffer overrun",
      {{"fetch a", "bytes 522272 to 524320 of L1, which holds 524288",
        [](Tile& t) { move_to(t.l1_a, TPosition::A1, (510 << 10) + 32); }},
       {"load a", "of L1, but the tensor ends", [](Tile& t) { t.load_a.kStartPosition = 32; }},
       {"load a", "of L0A, which holds 65536",
        [](Tile& t) { move_to(t.l0_a, TPosition::A2, 63 << 10); }},
       {"load b", "of L0B, which holds 65536",
        [](Tile& t) { move_to(t.l0_b, TPosition::B2, 63 << 10); }},
       {"load bias", "of BT, which holds 4096",
        [](Tile& t) { move_to(t.table, TPosition::C2, 4032); }},
       {"multiply", "of L0C, which holds 262144",
        [](Tile& t) { move_to(t.sums, TPosition::CO1, 253 << 10); }},
       {"multiply", "has its A in bytes 0 to 33792", [](Tile& t) { t.product.k = 513; }},
       {"drain", "of L0C, but the tensor ends at 65536",
        [](Tile& t) { t.drain.srcStride = 1008; }}});
  expect_caught<VectorSum>(
      "buffer overrun",
      {{"load x", "of UB, which holds 253952", [](VectorSum& v) { v.ub_x = in_ub(253952 - 64); }},
       // The copy fills its last block.
       {"load x", "bytes 0 to 96 of UB, but the tensor ends at 80",
        [](VectorSum& v) { v.ub_x = in_ub(0, 20); }},
       {"add", "bytes 512 to 772 of UB, but the tensor ends at 768",
        [](VectorSum& v) { v.count = 65; }}});
}

TEST(ModelFaults, ABufferMayBeFilledToItsLastByte) {
  Tile tile;
  move_to(tile.l1_a, TPosition::A1, 510 << 10);
  move_to(tile.l0_a, TPosition::A2, 62 << 10);
  move_to(tile.l0_b, TPosition::B2, 62 << 10);
  move_to(tile.table, TPosition::C2, 3968);
  move_to(tile.sums, TPosition::CO1, 252 << 10);
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_EQ(tile.c, tile.expected());
}

TEST(ModelFaults, OverrunOfGlobalMemory) {
  expect_caught<Tile>(
      "buffer overrun",
      {{"fetch a", "bytes 2 to 2050 of a, which holds 2048", [](Tile& t) { t.gm_a = t.gm_a[1]; }},
       {"fetch b", "bytes -2 to 2046 of b", [](Tile& t) { t.gm_b = t.gm_b[-1]; }},
       {"drain", "of c, which holds 4096", [](Tile& t) { t.drain.dstStride = 33; }}});
  expect_caught<VectorSum>(
      "buffer overrun",
      {{"load x", "of x, but the tensor ends at 76",
        [](VectorSum& v) {
          v.gm_x.SetGlobalBuffer(reinterpret_cast<float*>(v.device.input("x", v.x)), 19);
        }},
       {"load y", "an address that the device did not give out",
        [](VectorSum& v) { v.gm_y.SetGlobalBuffer(v.y.data()); }},
       {"store", "bytes 0 to 84 of z", [](VectorSum& v) { v.move_out.blockLen = 84; }},
       {"store", "writes the input x", [](VectorSum& v) { v.gm_z = v.gm_x; }}});
}

TEST(ModelFaults, Misalignment) {
  expect_caught<Tile>("misalignment", {{"fetch a", "byte 16 of L1, which is no multiple of 32",
                                        [](Tile& t) { t.l1_a = t.l1_a[8]; }},
                                       {"load a", "byte 256 of L0A, which is no multiple of 512",
                                        [](Tile& t) { t.l0_a = t.l0_a[128]; }},
                                       {"load b", "byte 32 of L0B, which is no multiple of 512",
                                        [](Tile& t) { t.l0_b = t.l0_b[16]; }},
                                       {"load bias", "byte 32 of BT, which is no multiple of 64",
                                        [](Tile& t) { t.table = t.table[8]; }},
                                       {"multiply", "byte 512 of L0C, which is no multiple of 1024",
                                        [](Tile& t) { t.sums = t.sums[128]; }}});
  expect_caught<VectorSum>("misalignment",
                           {{"load y", "byte 260 of UB", [](VectorSum& v) { v.ub_y = v.ub_y[1]; }},
                            {"add", "byte 528 of UB", [](VectorSum& v) { v.ub_z = v.ub_z[4]; }}});
}

TEST(ModelFaults, ParameterOutOfRange) {
  expect_caught<Tile>(
      "parameter out of range",
      {{"fetch a", "nValue = 16385, outside 0 to 16384", [](Tile& t) { t.fetch_a.nValue = 16385; }},
       {"fetch a", "ndNum = 4096", [](Tile& t) { t.fetch_a.ndNum = 4096; }},
       {"fetch a", "twice, in no defined order", [](Tile& t) { t.fetch_a.dstNzC0Stride = 16; }},
       {"fetch b", "dstNzNStride = 0", [](Tile& t) { t.fetch_b.dstNzNStride = 0; }},
       {"fetch b", "needs its destination in L1, not in L0B", [](Tile& t) { t.l1_b = t.l0_b; }},
       {"load a", "mStep = 256", [](Tile& t) { t.load_a.mStep = 256; }},
       // The two multiply to 2^64 bytes, which must not pass for 0.
       {"load a", "srcStride = 16777216",
        [](Tile& t) {
          t.load_a = {.kStartPosition = 1U << 31, .mStep = 1, .kStep = 1, .srcStride = 1 << 24};
        }},
       {"load bias", "blockLen = 3, which is no multiple of 2",
        [](Tile& t) { t.load_bias.blockLen = 3; }},
       {"multiply", "k = 4096", [](Tile& t) { t.product.k = 4096; }},
       {"multiply", "unitFlag = 1", [](Tile& t) { t.product.unitFlag = 1; }},
       {"multiply", "needs its A in L0A, not in L0B", [](Tile& t) { std::swap(t.l0_a, t.l0_b); }},
       {"drain", "nSize = 4096", [](Tile& t) { t.drain.nSize = 4096; }},
       {"drain", "quantPre that does not give f32", [](Tile& t) { t.drain.quantPre = F322F16; }},
       {"drain", "dualDstCtl = 1", [](Tile& t) { t.drain.dualDstCtl = 1; }}});
  expect_caught<CubeTile<float>>(
      "parameter out of range",
      {{"load b", "kStep = 3, which is no multiple of 2",
        [](CubeTile<float>& t) { t.load_b = {.mStep = 1, .kStep = 3, .ifTranspose = true}; }}});
  expect_caught<VectorSum>(
      "parameter out of range",
      {{"load x", "blockCount = 4096", [](VectorSum& v) { v.move_in.blockCount = 4096; }},
       {"load x", "blockLen = 78, which is no multiple of 4",
        [](VectorSum& v) { v.move_in.blockLen = 78; }},
       {"add", "count = 0", [](VectorSum& v) { v.count = 0; }},
       {"store", "dstStride = -4", [](VectorSum& v) { v.move_out.dstStride = -4; }}});
}

TEST(ModelFaults, ACallOnTheWrongKindOfCore) {
  Tile tile;
  const std::string on_vector = tile.launch(KernelKind::vector, 1, [&] { tile.multiply(); });
  EXPECT_TRUE(
      tile.blames(on_vector, "parameter out of range", "fetch a", "vector core 0 cannot write L1"));
  const std::string on_cube = tile.launch(KernelKind::cube, 1, [&] {
    if (tile.step("fill")) Duplicate(in_ub(0), 1.0F, 8);
  });
  EXPECT_TRUE(tile.blames(on_cube, "parameter out of range", "fill", "needs the vec pipe"));
}

TEST(ModelFaults, UnwrittenMemoryReachesAResult) {
  expect_caught<Tile>(
      "unwritten memory",
      {{"drain", "byte 0 of c a value that comes from unwritten L1",
        [](Tile& t) { t.omitted = "fetch b"; }},
       {"drain", "byte 3968 of c a value that comes from unwritten L1",
        [](Tile& t) { t.fetch_a.nValue = 31; }},
       {"drain", "byte 124 of c a value that comes from unwritten L1",
        [](Tile& t) { t.fetch_b.nValue = 31; }},
       {"drain", "byte 64 of c a value that comes from unwritten L1",
        [](Tile& t) { t.fetch_bias.dValue = 16; }},
       {"drain", "unwritten L0A", [](Tile& t) { t.load_a.kStep = 1; }},
       {"drain", "unwritten L0B", [](Tile& t) { t.omitted = "load b"; }},
       {"drain", "unwritten BT", [](Tile& t) { t.omitted = "load bias"; }},
       {"drain", "unwritten L0C", [](Tile& t) { t.omitted = "multiply"; }},
       {"drain", "unwritten L0C", [](Tile& t) { t.omitted = "multiply", t.adds_again = true; }},
       // Sums in a fractal's padding mean nothing.
       {"drain", "byte 3840 of c", [](Tile& t) { t.product.m = 30; }},
       {"drain", "byte 120 of c", [](Tile& t) { t.product.n = 30; }}});
  expect_caught<VectorSum>(
      "unwritten memory", {{"store", "byte 0 of z a value that comes from unwritten UB",
                            [](VectorSum& v) { v.omitted = "load y"; }},
                           {"store", "byte 76 of z", [](VectorSum& v) { v.move_in.blockLen = 76; }},
                           {"store", "byte 76 of z", [](VectorSum& v) { v.count = 19; }},
                           {"store", "unwritten GM", [](VectorSum& v) {
                              v.gm_y = global<float>(v.device.scratch<float>("spare", 20));
                            }}});
}

TEST(ModelFaults, UnwrittenMemorySurvivesATranspose) {
  const auto check = []<class T>(T /*zero*/) {
    CubeTile<T> tile;
    tile.load_b.ifTranspose = true;
    tile.fetch_b.dValue = 16;  // B is now [k, n], so these are its first columns.
    EXPECT_TRUE(tile.blames(tile.run(), "unwritten memory", "drain", "byte 64 of c"));
  };
  check(half{});
  check(float{});
}

TEST(ModelFaults, UnwrittenMemoryIsFollowedThroughScratchFromLaunchToLaunch) {
  VectorSum sum;
  const auto scratch = global<float>(sum.device.scratch<float>("spare", 20));
  const GlobalTensor<float> result = std::exchange(sum.gm_z, scratch);
  sum.count = 10;
  ASSERT_EQ(sum.run(), kNoError);
  sum.gm_x = scratch;
  sum.gm_z = result;
  sum.count = 20;
  EXPECT_TRUE(sum.blames(sum.run(), "unwritten memory", "store", "byte 40 of z"));
}

TEST(ModelFaults, PaddingThatReachesNoResultIsNoFault) {
  Tile tile(17, 19, 21);
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_EQ(tile.c, tile.expected());

  VectorSum sum;
  sum.count = 64;
  EXPECT_EQ(sum.run(), kNoError);
}

TEST(ModelFaults, AWrongStrideGivesAWrongAnswerAndNoFault) {
  for (const auto plant :
       {+[](Tile& t) { t.fetch_a.srcDValue = 31; }, +[](Tile& t) { t.load_b.srcStride = 1; },
        +[](Tile& t) { t.load_b.ifTranspose = true; }, +[](Tile& t) { t.drain.srcStride = 16; }}) {
    Tile tile;
    plant(tile);
    ASSERT_EQ(tile.run(), kNoError);
    EXPECT_NE(tile.c, tile.expected());
  }
}

TEST(ModelFaults, WithoutDataOperandsAreStillChecked) {
  Tile tile(32, 32, 32, {.moves_data = false});
  tile.omitted = "fetch a";
  EXPECT_EQ(tile.run(), kNoError);
  EXPECT_THAT(tile.c, testing::Each(0));
  tile.drain.dstStride = 33;
  EXPECT_TRUE(tile.blames(tile.run(), "buffer overrun", "drain", "of c"));
}

}  // namespace
}  // namespace batchmm::test
