// What holds for any legal problem, on seeded random ones.
#include <gtest/gtest.h>

#include <set>

#include "ascend/schedule.hpp"
#include "ascend/usage.hpp"
#include "report/ascend_plan.hpp"
#include "support/ascend.hpp"
#include "support/thinning.hpp"

namespace batchmm::test {
namespace {

using ascend::Chip;

std::int64_t up_to_bits(Random& random, int bits) {
  const std::int64_t value = draw(random, 1, std::int64_t{1} << draw(random, 0, bits));
  return one_in(random, 4) ? round_up(value, 16) : value;
}

AscendCase legal_case(Random& random, const Chip& chip, int bits) {
  AscendCase problem;
  const bool paired = one_in(random, 2);
  for (std::int64_t level = draw(random, 0, 4); level > 0; --level) {
    const std::int64_t extent = up_to_bits(random, level == 1 ? 9 : 2);
    const std::int64_t lacking = paired ? 0 : draw(random, 0, 2);
    problem.a.push_back(lacking == 1 ? 1 : extent);
    problem.b.push_back(lacking == 2 ? 1 : extent);
  }
  const auto batch_of = [](const Dims& shape) { return Layout(DType::f16, shape).size(); };
  const std::int64_t k = one_in(random, 50) ? 0 : up_to_bits(random, bits + 2);
  problem.a.push_back(std::min(up_to_bits(random, bits), INT32_MAX / batch_of(problem.a)));
  problem.a.push_back(k);
  problem.b.push_back(k);
  problem.b.push_back(up_to_bits(random, bits));
  // A product may have 2^58 multiply-adds.
  const std::int64_t outputs = Layout(DType::f16, product_shape(problem.a, problem.b)).size();
  problem.a.from_end(1) = problem.b.from_end(2) = std::min(k, (std::int64_t{1} << 58) / outputs);
  problem.trans_a = one_in(random, 3);
  problem.trans_b = one_in(random, 2);
  problem.bias = k > 0 && chip.bias_table_bytes > 0 && one_in(random, 3);
  if (!chip.is_reserved()) problem.dtype = one_in(random, 2) ? DType::f32 : DType::bf16;
  problem.options.ascend = {
      .hf32 = one_in(random, 2),
      .b_nz = !chip.is_reserved() && size_of(problem.dtype) == 2 && one_in(random, 6),
      .determinism = one_in(random, 20) ? 2 : 0,
      .legacy_api = one_in(random, 20),
      .l2_bypass = one_in(random, 2)};
  return problem;
}

// The same layout stored in the order row, batch, column, if its rank allows.
Layout interleaved(Layout layout) {
  if (layout.shape.size() != 3) return layout;
  const int rows = layout.stored_transposed ? 2 : 1;
  layout.strides[0] = std::max<std::int64_t>(layout.shape[3 - rows], 1);
  layout.strides[rows] = layout.strides[0] * layout.shape[0];
  return layout;
}

// Varies what an AscendCase cannot say: views, f32 beside 16-bit inputs, and a batched bias.
Problem legal_problem(const AscendCase& given, const Chip& chip, Random& random) {
  return given.apply([&](const Layout& a, const Layout& b, Layout c, Options options) {
    const bool may_widen = !chip.is_reserved() && one_in(random, 4);
    if (may_widen && one_in(random, 2)) c.dtype = DType::f32;
    const bool paired = std::equal(a.shape.begin(), a.shape.end() - 2, b.shape.begin());
    if (options.bias) {
      Dims shape = paired && one_in(random, 8) ? c.shape : Dims{1, c.shape.from_end(1)};
      shape.from_end(2) = 1;
      options.bias = ConstView(nullptr, Layout(may_widen ? DType::f32 : a.dtype, shape));
    }
    const std::int64_t views = one_in(random, 6) && !options.ascend.b_nz ? draw(random, 1, 3) : 0;
    return Problem((views & 1) != 0 ? interleaved(a) : a, (views & 2) != 0 ? interleaved(b) : b, c,
                   options);
  });
}

struct Planned {
  Planned(Random& random, const Chip& chip, int bits, std::optional<Strategy> forced = {})
      : given(legal_case(random, chip, bits)),
        problem(legal_problem(given, chip, random)),
        plan(problem, given.options.ascend, chip, forced) {}

  [[nodiscard]] std::string explain() const { return report::explain(problem, plan); }

  AscendCase given;
  Problem problem;
  ascend::Plan plan;
};

testing::AssertionResult settings_are_usable(const Planned& planned) {
  for (const auto& [field, member] : ascend::kTilingFields) {
    const bool may_be_zero = field == "bcast_level" || field == "l2_bypass";
    const std::int64_t least = field == "vec_last_core" ? -1 : may_be_zero ? 0 : 1;
    if ((planned.plan.tiling.*member).value_or(least) < least)
      return testing::AssertionFailure() << field << '\n' << planned.explain();
  }
  if (planned.plan.tiling.key.strategy() == planned.plan.choice.strategy)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the key selects another kernel\n" << planned.explain();
}

// The one gap in CANN's rules: the full loads choose four L1 buffers without counting the bias.
bool overflows_only_by_its_bias(const ascend::Plan& plan, const ascend::BufferUse& use) {
  return plan.tiling.key.resident != ascend::Resident::none && plan.tiling.l1_buffers == 4 &&
         use.name == "L1" && use.bytes - use.capacity <= 2 * plan.operation.bias_bytes();
}

TEST(AscendProperties, APlanExistsAndFitsItsBuffers) {
  Random random(1);
  for (const Chip& chip : ascend::built_in_chips()) {
    std::set<Strategy> reached;
    for (int trial = 0; trial < 200'000 / thinning(); ++trial) {
      const Planned planned(random, chip, trial % 2 == 0 ? 9 : 14);
      ASSERT_TRUE(settings_are_usable(planned));
      reached.insert(planned.plan.choice.strategy);
      for (const ascend::BufferUse& use : buffer_use(planned.plan)) {
        ASSERT_TRUE(use.fits() || overflows_only_by_its_bias(planned.plan, use))
            << planned.explain();
      }
    }
    if (thinning() > 1) continue;  // The rarest strategy needs every trial.
    EXPECT_EQ(reached.size(), chip.is_reserved() ? 6 : kStrategyCount) << chip.name;
  }
}

TEST(AscendProperties, APlanThatDoesNotFitIsKeptAndMarked) {
  const Plan plan = AscendCase{.a = {32768, 512}, .b = {512, 256}, .bias = true}.plan();
  EXPECT_EQ(text_of(plan.record(), "l1_buffers"), "4");
  EXPECT_NE(plan.explain().find("524800 of 524288 bytes: CANN's plan does not fit"),
            std::string::npos);
}

// Any chip that is accepted, with any strategy that says it can.
TEST(AscendProperties, DescribedChipsAndForcedStrategiesGiveUsablePlans) {
  Random random(2);
  int plans = 0;
  for (int trial = 0; trial < 20'000 / thinning(); ++trial) {
    const std::int64_t cores = up_to_bits(random, 7);
    const Record description{
        {"base", "950pr"},
        {"cube_cores", cores},
        {"vector_cores", one_in(random, 4) ? up_to_bits(random, 7) : 2 * cores},
        {"l1_bytes", 16384 * up_to_bits(random, 7)},
        {"l0_bytes", 4096 * up_to_bits(random, 6)},
        {"l0c_bytes", 4096 * up_to_bits(random, 8)},
        {"ub_bytes", 4096 * up_to_bits(random, 8)},
        {"bias_table_bytes", 1024 * draw(random, 0, 4)},
        {"default_block_m", 16 * up_to_bits(random, 3)},
        {"default_block_n", 16 * up_to_bits(random, 3)}};
    for (int strategy = -1; strategy < kStrategyCount; ++strategy) {
      try {
        const Chip chip = ascend::make_chip(description);
        const Planned planned(
            random, chip, 10,
            strategy < 0 ? std::nullopt : std::optional(static_cast<Strategy>(strategy)));
        ASSERT_TRUE(settings_are_usable(planned));
        ASSERT_GT(ascend::Schedule(planned.plan).core_use, 0);
        ++plans;
      } catch (const Error& error) {
        if (error.code() == ErrorCode::invalid_argument) break;  // The chip was refused.
        ASSERT_GE(strategy, 0) << error.what();
      }
    }
  }
  EXPECT_GT(plans, 10'000 / thinning());
}

TEST(AscendProperties, TheScheduleHandsOutAllWorkOnce) {
  Random random(3);
  std::set<Strategy> reached;
  for (int trial = 0; trial < 200'000 / thinning(); ++trial) {
    const Chip& chip = ascend::built_in_chips()[trial % ascend::built_in_chips().size()];
    const Planned planned(random, chip, 10 + trial % 4);
    const ascend::Schedule schedule(planned.plan);
    if (schedule.rounds > 10) continue;
    reached.insert(planned.plan.choice.strategy);
    std::set<std::array<std::int64_t, 4>> pieces;
    std::int64_t next = 0;
    std::int64_t busy = 0;
    for (std::int64_t round = 0; round < schedule.rounds; ++round) {
      busy = 0;
      for (std::int64_t core = 0; core < schedule.cores; ++core) {
        const auto work = schedule.work(round, core);
        if (!work) continue;
        ++busy;
        ASSERT_LT(core, planned.plan.tiling.cores) << planned.explain();
        if (!schedule.has_tiles()) {
          ASSERT_EQ(std::exchange(next, work->batches.end), work->batches.begin)
              << planned.explain();
          continue;
        }
        ASSERT_TRUE(work->tile.row < schedule.row_tiles &&
                    work->tile.column < schedule.column_tiles);
        ASSERT_TRUE(
            pieces.insert({work->batches.begin, work->tile.row, work->tile.column, work->piece})
                .second);
        const ascend::Turn turn =
            schedule.turn_of(schedule.order_of(work->batches.begin, work->tile));
        ASSERT_TRUE(turn.round == round && turn.core + work->piece == core) << planned.explain();
        next += work->piece == 0 ? 1 : 0;
      }
    }
    const std::int64_t tiles =
        schedule.has_tiles() ? schedule.row_tiles * schedule.column_tiles : 1;
    ASSERT_EQ(next, planned.plan.tiling.zero_elems.value_or(planned.plan.operation.batches * tiles))
        << planned.explain();
    ASSERT_EQ(busy, schedule.tail_cores) << planned.explain();
    ASSERT_LE(schedule.core_use, 1 + 1e-12) << planned.explain();
  }
  EXPECT_EQ(reached.size(), kStrategyCount);
}

}  // namespace
}  // namespace batchmm::test
