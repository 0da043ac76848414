// The memory that the device model's checks take, and that they forget nothing to save it.
#include <malloc.h>

#include "ascend/model/run_map.hpp"
#include "support/small_kernels.hpp"

namespace batchmm::test {
namespace {

TEST(RunMap, ActsAsAnArray) {
  Random random(1);
  std::vector<int> array(20'000);
  RunMap<int> map;
  for (int round = 0; round < 3000; ++round) {
    const std::int64_t first = draw(random, 0, std::ssize(array));
    const std::int64_t end =
        std::min(std::ssize(array), first + draw(random, 0, round % 50 == 0 ? 9000 : 40));
    const auto next = [round](int value) { return round % 3 == 0 ? 0 : (value + round) % 4; };
    std::int64_t at = first;
    map.read(first, end, [&](std::int64_t from, std::int64_t to, int value) {
      EXPECT_EQ(from, std::exchange(at, to));
      EXPECT_EQ(std::count(array.begin() + from, array.begin() + to, value), to - from);
    });
    ASSERT_EQ(at, end);
    map.update(first, end, [&](std::int64_t from, int value) {
      EXPECT_EQ(value, array.at(from));
      return next(value);
    });
    std::transform(array.begin() + first, array.begin() + end, array.begin() + first, next);
  }
}

class ModelMemory : public testing::Test, protected Script {
 protected:
  void SetUp() override {
    if (heap_bytes() < kMiB / 64) GTEST_SKIP() << "a sanitizer has replaced malloc";
  }

  /// How far the heap has grown during the test when `kernel` ends.
  std::int64_t growth(int blocks, const std::function<void()>& kernel) {
    std::int64_t most = 0;
    const auto measured = [&] {
      kernel();
      most = std::max(most, heap_bytes());
    };
    EXPECT_EQ(launch(KernelKind::vector, blocks, measured), kNoError);
    return most - before_;
  }

 private:
  static std::int64_t heap_bytes() {
    const auto heap = mallinfo2();
    return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
  }

  std::int64_t before_ = heap_bytes();
};

TEST_F(ModelMemory, DoesNotGrowWithTheWork) {
  std::vector<float> x(8);
  const auto shared = global<float>(device.in_out("x", x));
  const auto after = [&](int rounds) {
    return growth(4, [&] {
      for (int round = 0; round < rounds; ++round) {
        load(in_ub(0), shared, 8);
        order<HardEvent::MTE2_V>();
        Muls(in_ub(32), in_ub(0), 2.0F, 8);
        order<HardEvent::V_MTE2>();
      }
    });
  };
  const std::int64_t short_run = after(5'000);
  EXPECT_LT(after(50'000), short_run + kMiB);
}

TEST_F(ModelMemory, IsAFractionOfAnOutput) {
  constexpr std::int64_t kBytes = 64 * kMiB;
  constexpr std::uint32_t kPiece = 4096;
  const Tensor y(Layout(DType::f32, {kBytes / 4}));
  const auto out =
      global<float>(device.map("y", BufferRole::output, y.view().data, y.view().size(), 4));
  const std::int64_t bytes = growth(1, [&] {
    Duplicate(in_ub(0), 1.0F, kPiece);
    order<HardEvent::V_MTE3>();
    for (std::int64_t at = 0; at < y.view().size(); at += kPiece) store(out[at], in_ub(0), kPiece);
  });
  EXPECT_LT(bytes, kBytes / 8);
}

// Core 0 touches z once, at the start. The others read it, or leave it alone, for many rounds, and
// then meet without core 0 before one of them writes it.
TEST(ModelCores, ARaceIsFoundHoweverMuchLiesBetween) {
  for (const bool reads : {false, true}) {
    VectorSum s;
    ASSERT_EQ(s.run(), kNoError);
    const auto kernel = [&] {
      if (ASCEND_IS_AIC || GetBlockIdx() == 1) return;
      Duplicate(s.ub_z, 1.0F, 8);
      s.order<HardEvent::V_MTE3>();
      if (GetBlockIdx() == 0) {
        if (reads && s.step("early")) load(s.ub_x, s.gm_z, 8);
        if (!reads && s.step("early")) store(s.gm_z, s.ub_z, 8);
        return;
      }
      for (int round = 0; round < 20'000; ++round) {
        load(s.ub_x, reads ? s.gm_z : s.gm_x, 8);
        PipeBarrier<PIPE_MTE2>();
      }
      CrossCoreSetFlag<1, PIPE_MTE2>(0);
      CrossCoreWaitFlag<1, PIPE_MTE3>(0);
      if (GetBlockIdx() == 3 && s.step("late")) store(s.gm_z, s.ub_z, 8);
    };
    const std::string message = s.launch(KernelKind::mix, 2, kernel);
    EXPECT_TRUE(s.blames(message, "missing flag", "late",
                         std::string("on vector core 0 ") + (reads ? "reads" : "writes") + " at " +
                             s.line_of("early")));
    s.omitted = "early";
    EXPECT_EQ(s.launch(KernelKind::mix, 2, kernel), kNoError);
  }
}

}  // namespace
}  // namespace batchmm::test
