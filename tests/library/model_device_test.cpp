// The host's side of the device model.
#include <cfenv>
#include <thread>

#include "batchmm/batchmm.hpp"
#include "support/small_kernels.hpp"

namespace batchmm::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

template <class Range>
concept MapsAsInput = requires(Device device) { device.input("x", std::declval<Range>()); };
static_assert(MapsAsInput<const std::vector<float>&> && MapsAsInput<std::span<float>>);
static_assert(!MapsAsInput<std::vector<float>>, "the device would keep a dangling pointer");

TEST(ModelDevice, EachCoreKnowsWhoItIs) {
  const auto identities = [](KernelKind kind, int blocks) {
    std::vector<std::string> seen;
    Device().launch("who", kind, blocks, [&] {
      seen.push_back((ASCEND_IS_AIC ? "cube " : "vector ") + std::to_string(GetBlockIdx()) + '.' +
                     std::to_string(GetSubBlockIdx()));
      EXPECT_EQ(GetBlockNum(), blocks);
    });
    return seen;
  };
  EXPECT_THAT(identities(KernelKind::cube, 2), UnorderedElementsAre("cube 0.0", "cube 1.0"));
  EXPECT_THAT(identities(KernelKind::vector, 3),
              UnorderedElementsAre("vector 0.0", "vector 1.0", "vector 2.0"));
  EXPECT_THAT(identities(KernelKind::mix, 2),
              UnorderedElementsAre("cube 0.0", "cube 1.0", "vector 0.0", "vector 1.1", "vector 2.0",
                                   "vector 3.1"));
}

TEST(ModelDevice, RefusesWhatMakesNoSense) {
  Script s;
  EXPECT_THAT(s.launch(KernelKind::cube, 33, [] {}),
              HasSubstr("33 blocks, but 950pr takes 1 to 32"));
  EXPECT_THAT(s.launch(KernelKind::vector, 0, [] {}), HasSubstr("takes 1 to 64"));
  EXPECT_THAT(s.launch(KernelKind::cube, 1, [&] { s.device.scratch<float>("late", 8); }),
              HasSubstr("a kernel cannot map buffer late"));
  EXPECT_THAT(
      s.launch(KernelKind::cube, 1, [] { Device().launch("inner", KernelKind::cube, 1, [] {}); }),
      HasSubstr("a kernel cannot launch kernel inner"));
  EXPECT_THAT(error_of([] { PipeBarrier<PIPE_V>(); }), HasSubstr("outside Device::launch()"));
  EXPECT_THAT(error_of([&] { s.device.scratch<float>("x", -1); }), HasSubstr("cannot have -1"));
  EXPECT_THAT(error_of([&] { s.device.scratch<float>("x", 1LL << 40); }), HasSubstr("do not fit"));
  EXPECT_THAT(error_of([&] { return s.device.trace(); }), HasSubstr("keeps_timeline"));
  EXPECT_THAT(error_of([] { return Device("cpu"); }), HasSubstr("cpu"));
}

TEST(ModelDevice, ADescribedChipSetsTheLimits) {
  Record chip = describe_chip("950pr");
  std::ranges::find(chip, "ub_bytes", &Field::name)->value = std::int64_t{128 << 10};
  Device device(chip);
  try {
    device.launch("fill", KernelKind::vector, 1, [] { Duplicate(in_ub(128 << 10), 0.0F, 8); });
    FAIL() << "no fault";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::kernel_fault);
    EXPECT_THAT(error.what(), HasSubstr("of UB, which holds 131072"));
  }
}

TEST(ModelDevice, AKernelsOwnExceptionReachesTheHost) {
  CubeTile<> tile;
  const auto kernel = [&] {
    // So many calls leave the other cores stopped half way.
    for (int i = 0; i < 1000; ++i) {
      tile.multiply();
      if (i == 10 && GetBlockIdx() == 2) throw std::logic_error("the kernel's own");
    }
  };
  EXPECT_THROW(tile.device.launch("throws", KernelKind::cube, 4, kernel), std::logic_error);
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_EQ(tile.c, tile.expected());
}

TEST(ModelDevice, WorksAgainAfterEachFault) {
  CubeTile<> tile;
  for (const char* step : {"fetch a", "mte2 to mte1", "mte1 to mac", "mac to fixpipe"}) {
    tile.omitted = step;
    ASSERT_NE(tile.run(), kNoError);
    tile.omitted = "";
    std::ranges::fill(tile.c, 0);
    ASSERT_EQ(tile.run(), kNoError);
    EXPECT_EQ(tile.c, tile.expected());
  }
}

TEST(ModelDevice, NothingInACoreOutlastsALaunch) {
  CubeTile<> tile;
  tile.set_up = [] { SetCtrlSpr<48, 48>(1); };
  ASSERT_EQ(tile.run(), kNoError);
  tile.set_up = [] { EXPECT_EQ((GetCtrlSpr<48, 48>()), 0); };
  tile.omitted = "fetch a";
  EXPECT_TRUE(tile.blames(tile.run(), "unwritten memory", "drain", "L1"));
}

TEST(ModelDevice, IgnoresAndKeepsTheCallersRoundingMode) {
  VectorSum sum;
  sum.x[0] = 0x1p-30F;
  std::fesetround(FE_UPWARD);
  const std::string error = sum.run();
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  ASSERT_EQ(error, kNoError);
  EXPECT_EQ(sum.z[0], 200);
}

TEST(ModelDevice, SeveralRunOnThreadsAtOnce) {
  std::vector<std::jthread> threads;
  for (const int size : {20, 30, 40, 50}) {
    threads.emplace_back([size] {
      CubeTile<> tile(size, size, size);
      tile.rounds = 6;
      for (int i = 0; i < 20; ++i) {
        tile.omitted = i % 2 == 0 ? "mte1 to mac" : "";
        EXPECT_EQ(tile.run() == kNoError, i % 2 == 1);
      }
      EXPECT_EQ(tile.c, tile.expected());
    });
  }
}

TEST(ModelDevice, ReportsEveryLaunchThatEnded) {
  CubeTile<> tile(32, 32, 32, {.keeps_timeline = true});
  EXPECT_THAT(tile.device.explain(), HasSubstr("No kernel"));
  EXPECT_THAT(tile.device.trace(), HasSubstr("traceEvents"));
  EXPECT_THAT(tile.device.svg(), HasSubstr("</svg>"));
  tile.device.launch("idle", KernelKind::mix, 1, [] {});
  EXPECT_THAT(tile.device.svg(), HasSubstr("</svg>"));
  ASSERT_EQ(tile.run(), kNoError);
  EXPECT_THAT(tile.device.explain(), AllOf(HasSubstr("idle"), HasSubstr("test"), HasSubstr("total"),
                                           HasSubstr("predicted")));
  EXPECT_THAT(tile.device.trace(), HasSubstr("Mmad"));

  const std::vector<Span>& spans = tile.report.cores.front().spans;
  const auto product = std::ranges::find(spans, Pipe::cube, &Span::pipe);
  ASSERT_NE(product, spans.end());
  EXPECT_EQ(product->file + (':' + std::to_string(product->line)), tile.line_of("multiply"));
}

}  // namespace
}  // namespace batchmm::test
