// What must hold of the device model's times whatever its fitted constants are.
#include "ascend/model/global_memory.hpp"
#include "support/small_kernels.hpp"
#include "support/thinning.hpp"

namespace batchmm::test {
namespace {

constexpr double kCyclesPerUs = 1650;
constexpr double kBusBytesPerUs = 32 * 31 * kCyclesPerUs;
constexpr DeviceOptions kOnlyTimes{.moves_data = false};

double busy_cycles(const LaunchReport& report, Pipe pipe) {
  return report.cores.front().busy_us[static_cast<int>(pipe)] * kCyclesPerUs;
}

// What a further 64 of K add to an Mmad of 128 x 128.
template <class T>
double cycles_for_64_deeper(HF32Mode mode = HF32Mode::DISABLE) {
  const auto cycles = [&](int k) {
    Script script(kOnlyTimes);
    MmadParams product;
    product.m = product.n = 128;
    product.k = k;
    const std::string error = script.launch(KernelKind::cube, 1, [&] {
      SetHF32Mode(mode);
      Mmad({TPosition::CO1, 0, 128 * 128}, LocalTensor<T>(TPosition::A2, 0, 128 * k),
           LocalTensor<T>(TPosition::B2, 0, 128 * k), product);
    });
    EXPECT_EQ(error, kNoError);
    return busy_cycles(script.report, Pipe::cube);
  };
  return cycles(128) - cycles(64);
}

TEST(ModelTiming, TheCubeRunsAtItsPublishedRates) {
  constexpr double kFractals = 8 * 8;
  EXPECT_NEAR(cycles_for_64_deeper<half>(), kFractals * 64 / 16, 1e-6);
  EXPECT_NEAR(cycles_for_64_deeper<bfloat16_t>(HF32Mode::ENABLE), kFractals * 64 / 16, 1e-6);
  EXPECT_NEAR(cycles_for_64_deeper<float>(HF32Mode::ENABLE), kFractals * 64 / 8, 1e-6);
  EXPECT_NEAR(cycles_for_64_deeper<float>(), kFractals * 64, 1e-6);
}

// Squares 64 pieces of a buffer, through `copies` copies of a piece in UB.
LaunchReport square_pieces(int copies, const DeviceOptions& options) {
  constexpr int kPiece = 8192;
  constexpr int kPieces = 64;
  Device device("950pr", options);
  const auto x = global<float>(device.map("x", BufferRole::input, nullptr, kPiece * kPieces, 4));
  return device.launch("squares", KernelKind::vector, 3, [&] {
    for (int piece = 0; piece < kPieces; ++piece) {
      const int copy = piece % copies;
      const LocalTensor<float> ub = in_ub(copy * kPiece * 4, kPiece);
      if (piece >= copies) WaitFlag<HardEvent::V_MTE2>(copy);
      DataCopy(ub, x[piece * kPiece], kPiece);
      SetFlag<HardEvent::MTE2_V>(copy);
      WaitFlag<HardEvent::MTE2_V>(copy);
      Mul(ub, ub, ub, kPiece);
      if (piece + copies < kPieces) SetFlag<HardEvent::V_MTE2>(copy);
    }
  });
}

TEST(ModelTiming, DoubleBufferingOverlapsPipes) {
  const LaunchReport single = square_pieces(1, kOnlyTimes);
  const double in_turn = busy_cycles(single, Pipe::mte2) + busy_cycles(single, Pipe::vector);
  EXPECT_GE((single.kernel_us - single.start_up_us) * kCyclesPerUs, in_turn);
  const LaunchReport twice = square_pieces(2, kOnlyTimes);
  EXPECT_LT((twice.kernel_us - twice.start_up_us) * kCyclesPerUs, in_turn);
}

TEST(ModelTiming, DataChangesNoTime) {
  const auto expect_same = [](const LaunchReport& with, const LaunchReport& without) {
    EXPECT_EQ(with.kernel_us, without.kernel_us);
    EXPECT_EQ(with.l2_hit_bytes, without.l2_hit_bytes);
    EXPECT_EQ(with.cores.back().busy_us, without.cores.back().busy_us);
  };
  expect_same(square_pieces(2, {}), square_pieces(2, kOnlyTimes));
  CubeTile<> with(40, 50, 60);
  CubeTile<> without(40, 50, 60, kOnlyTimes);
  ASSERT_EQ(with.run(), kNoError);
  ASSERT_EQ(without.run(), kNoError);
  expect_same(with.report, without.report);
}

// Reads a buffer once for each call, with the cube cores taking its pieces in turn.
class Reader {
 public:
  explicit Reader(std::int64_t bytes)
      : bytes_(bytes), source_(global<std::uint8_t>(device_.scratch<std::uint8_t>("x", bytes))) {}

  LaunchReport read(int cores, CacheMode mode = CacheMode::CACHE_MODE_NORMAL) {
    constexpr std::uint32_t kPiece = 64 << 10;
    source_.SetL2CacheHint(mode);
    return device_.launch("read", KernelKind::cube, cores, [&] {
      for (std::int64_t at = GetBlockIdx() * kPiece; at < bytes_; at += GetBlockNum() * kPiece)
        DataCopy({TPosition::A1, 0, kPiece}, source_[at], kPiece);
    });
  }

 private:
  Device device_{"950pr", kOnlyTimes};
  std::int64_t bytes_;
  GlobalTensor<std::uint8_t> source_;
};

TEST(ModelTiming, ASecondReadHitsL2) {
  Reader reader(32 * kMiB);
  const LaunchReport first = reader.read(32);
  const LaunchReport second = reader.read(32);
  EXPECT_EQ(first.l2_miss_bytes, 32 * kMiB);
  EXPECT_EQ(second.l2_hit_bytes, 32 * kMiB);
  EXPECT_EQ(second.memory_us, 0);
  EXPECT_LT(second.kernel_us, first.kernel_us);
  const Traffic& traffic = second.paths[static_cast<int>(Path::gm_to_l1)];
  EXPECT_EQ(traffic.bytes, 32 * kMiB);
  EXPECT_EQ(traffic.transfers, 512);
}

TEST(ModelTiming, ABypassedReadLeavesNothingInL2) {
  Reader reader(32 * kMiB);
  reader.read(32, CacheMode::CACHE_MODE_DISABLE);
  EXPECT_EQ(reader.read(32).l2_hit_bytes, 0);
}

TEST(ModelTiming, ABufferLargerThanL2IsMostlyGoneByItsSecondRead) {
  Reader reader(288 * kMiB);
  reader.read(32);
  EXPECT_GT(reader.read(32).l2_miss_bytes, 0.9 * 288 * kMiB);
}

TEST(ModelTiming, L2TellsOldLinesFromNewAfterBillionsHaveEntered) {
  if (thinning() > 1) GTEST_SKIP() << "it cannot be made shorter";
  namespace model = ascend::model;
  ascend::Chip chip = *ascend::find_chip("950pr");
  chip.l2_bytes = kMiB;
  model::GlobalMemory memory(chip, false);
  const auto buffer_of = [&](std::int64_t bytes) {
    memory.map("buffer", BufferRole::input, nullptr, bytes, 1);
    return memory.find(memory.buffers().back().address);
  };
  const auto misses = [&](const model::Transfer& transfer) {
    std::int64_t lines = 0;
    for (model::Progress progress; !progress.finished(transfer.region);)
      lines += memory.move_piece(transfer, progress, 0).missed_lines;
    return lines;
  };

  // Four blocks that L2 cannot hold together take turns. Each follows a read of less than a line,
  // and a write of a line that was never touched, which goes to the bus in the next turn.
  constexpr std::int64_t kBlock = kMiB / 2;
  constexpr std::int64_t kBlockLines = kBlock / model::kLineBytes;
  model::GlobalBuffer* blocks = buffer_of(4 * kBlock);
  model::GlobalBuffer* untouched = buffer_of(256 * kMiB);
  const std::array crumbs{buffer_of(1), buffer_of(1), buffer_of(1), buffer_of(1)};
  double usual_cycles = 0;
  for (std::int64_t turn = 0; turn * kBlockLines <= std::int64_t{1} << 32; ++turn) {
    const double start = memory.bus_cycles();
    const model::Transfer crumb{crumbs.at(turn % 4), {0, 1}};
    ASSERT_EQ(misses(crumb), 1) << turn;
    ASSERT_EQ(misses({untouched, {turn * model::kLineBytes, 1}, /*writes=*/true}), 1) << turn;
    ASSERT_EQ(misses({blocks, {turn % 4 * kBlock, kBlock}}), kBlockLines) << turn;
    ASSERT_EQ(misses(crumb), 0) << turn;
    if (turn <= 4) usual_cycles = memory.bus_cycles() - start;
    ASSERT_NEAR(memory.bus_cycles() - start, usual_cycles, 1e-3) << turn;
  }
}

TEST(ModelTiming, CoresShareTheMemoryBus) {
  constexpr std::int64_t kBytes = 64 * kMiB;
  const auto us = [](int cores) {
    const LaunchReport report = Reader(kBytes).read(cores);
    return report.kernel_us - report.start_up_us;
  };
  EXPECT_NEAR(us(1) / us(2), 2, 0.1);
  EXPECT_GE(us(32), kBytes / kBusBytesPerUs);
  EXPECT_LT(us(32), 1.2 * kBytes / kBusBytesPerUs);
}

TEST(ModelTiming, AFullQueueHoldsUpAnotherPipe) {
  // When a load starts that stands behind `fills` long vector calls, counted in such calls.
  const auto start_behind = [](int fills) {
    Device device("950pr", {.moves_data = false, .keeps_timeline = true});
    const auto x = global<float>(device.scratch<float>("x", 8));
    const LaunchReport report = device.launch("queue", KernelKind::vector, 1, [&] {
      for (int i = 0; i < fills; ++i) Duplicate(in_ub(32, 60'000), 0.0F, 60'000);
      DataCopy(in_ub(0), x, 8);
    });
    const std::vector<Span>& spans = report.cores.front().spans;
    const double start = std::ranges::find(spans, Pipe::mte2, &Span::pipe)->start_us;
    return std::ranges::count_if(spans, [&](const Span& span) { return span.end_us <= start; });
  };
  EXPECT_EQ(start_behind(4), 0);
  EXPECT_GT(start_behind(400), 200);
  EXPECT_EQ(start_behind(500) - start_behind(400), 100);
}

TEST(ModelTiming, TheUnitFlagLetsTheFixpipeStartEarly) {
  const auto us = [](int unit_flag) {
    CubeTile<> tile(128, 128, 128, kOnlyTimes);
    tile.only_unit_flags = unit_flag != 0;
    tile.product.unitFlag = tile.drain.unitFlag = unit_flag;
    EXPECT_EQ(tile.run(), kNoError);
    return tile.report.kernel_us;
  };
  EXPECT_LT(us(3), us(0));
}

}  // namespace
}  // namespace batchmm::test
