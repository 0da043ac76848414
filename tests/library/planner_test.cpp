// The rules, on described machines. Nothing here runs a kernel.
#include <gmock/gmock.h>

#include "report/cpu_plan.hpp"
#include "support/oracle.hpp"

namespace batchmm::test {
namespace {

using cpu::Isa;
using testing::HasSubstr;

constexpr std::array kIsas{Isa::portable, Isa::avx2, Isa::avx512, Isa::avx512_bf16, Isa::neon};

Layout f32_transposed(const Dims& shape) { return column_major(DType::f32, shape); }

Problem problem_of(const Layout& a, const Layout& b) {
  return {a, b, Layout(a.dtype, product_shape(a.shape, b.shape)), {}};
}

cpu::Plan plan_of(const Layout& a, const Layout& b, int threads = 2,
                  std::optional<Strategy> forced = {}) {
  return {problem_of(a, b), usual_machine(Isa::avx512_bf16, threads), forced};
}

TEST(Planner, ReachesEveryStrategyAndRecordsEachRefusal) {
  const std::array<std::array<Layout, 2>, kStrategyCount> in_table_order{{
      {f32({8, 64, 0}), f32({8, 0, 64})},
      {f32({8, 64, 1}), f32({8, 1, 64})},
      {f32({16, 100000}), f32({100000, 16})},
      {f32({9000, 3, 3}), f32({9000, 3, 3})},
      {f32_transposed({50, 30, 60}), f32_transposed({60, 40})},
      {f32({50, 30, 30}), f32({50, 30, 30})},
      {f32({50, 30, 30}), f32_transposed({50, 30, 30})},
      {f32({100, 100}), f32({100, 20000})},
      {f32({20000, 100}), f32_transposed({100, 100})},
      {f32({1500, 1500}), f32({1500, 1500})},
      {Layout(DType::f32, {1500, 1500}, {3000, 2}), f32({1500, 1500})},
  }};
  for (int index = 0; index < kStrategyCount; ++index) {
    const Choice choice = plan_of(in_table_order[index][0], in_table_order[index][1]).choice;
    ASSERT_EQ(name(choice.strategy), name(static_cast<Strategy>(index)));
    ASSERT_EQ(choice.refusals.size(), index);
    for (int earlier = 0; earlier < index; ++earlier) {
      EXPECT_EQ(choice.refusals[earlier].strategy, static_cast<Strategy>(earlier));
      EXPECT_THAT(choice.refusals[earlier].reason.text(), testing::Not(HasSubstr("{}")));
    }
  }
}

TEST(Planner, ExplainsWithTheNumbers) {
  const Problem problem = problem_of(f32({500, 500}), f32({500, 500}));
  const std::string text = report::explain(problem, {problem, usual_machine(Isa::avx2, 2), {}});
  EXPECT_THAT(text, HasSubstr("K is 500, not 1"));
  EXPECT_THAT(text, HasSubstr("A's 1000000 bytes are above the 524288 that stay in L2"));
  EXPECT_THAT(text, HasSubstr("strategy   asw_basic\n"));
}

TEST(Planner, ThresholdsFollowTheMachine) {
  const auto strategy = [](const Layout& a, const Layout& b, const cpu::Machine& machine) {
    return cpu::Plan(problem_of(a, b), machine, {}).choice.strategy;
  };
  cpu::Machine big_l2 = usual_machine(Isa::avx512, 1);
  big_l2.l2_bytes *= 4;
  EXPECT_EQ(strategy(f32({5000, 500}), f32_transposed({500, 500}), usual_machine(Isa::avx512, 1)),
            Strategy::asw_basic);
  EXPECT_EQ(strategy(f32({5000, 500}), f32_transposed({500, 500}), big_l2), Strategy::b_full_load);
  EXPECT_EQ(strategy(f32({99, 8, 8}), f32({99, 8, 8}), usual_machine(Isa::avx512, 1)),
            Strategy::merge_batch);
  EXPECT_EQ(strategy(f32({99, 8, 8}), f32({99, 8, 8}), usual_machine(Isa::avx2, 1)),
            Strategy::iter_batch_basic);
  EXPECT_EQ(strategy(f32({4, 24, 65536}), f32({4, 65536, 24}), usual_machine(Isa::avx2, 4)),
            Strategy::iter_batch_basic);
  EXPECT_EQ(strategy(f32({4, 24, 65536}), f32({4, 65536, 24}), usual_machine(Isa::avx2, 16)),
            Strategy::stream_k);
}

TEST(Planner, StreamKNeedsASecondBlock) {
  const auto force = [](std::int64_t k) {
    plan_of(f32({4, k}), f32({k, 4}), 2, Strategy::stream_k);
  };
  EXPECT_THAT(error_of([&] { force(256); }), testing::HasSubstr("within one summation block"));
  EXPECT_EQ(error_of([&] { force(257); }), "no error");
}

TEST(Planner, ForcingSkipsWorthButNotAbility) {
  EXPECT_EQ(plan_of(f32({2, 2}), f32({2, 2}), 1, Strategy::asw_basic).choice.strategy,
            Strategy::asw_basic);
  EXPECT_EQ(error_of([] {
              plan_of(f32({2, 5}), f32({5, 2}), 1, Strategy::to_mul);
            }),
            "strategy to_mul cannot do this product: K is 5, not 1");
  EXPECT_THAT(error_of([] {
                plan_of(f32({9, 9000}), f32({9000, 9000}), 1, Strategy::b_full_load);
              }),
              HasSubstr("B, 9000x9000, does not fit"));
}

TEST(Planner, SmallProblemsStayOnTheCallingThread) {
  EXPECT_EQ(plan_of(f32({2, 8, 8}), f32({2, 8, 8}), 64).tiling.threads, 1);
  EXPECT_EQ(plan_of(f32({48, 48}), f32({48, 48}), 64).tiling.threads, 1);
  EXPECT_EQ(plan_of(f32({1024, 1024}), f32({1024, 1024}), 64).tiling.threads, 64);
}

TEST(Planner, SplitsAnOddBatchWithoutCrumblingIt) {
  const cpu::Tiling tiling = plan_of(f32({3, 240, 200}), f32({3, 200, 240})).tiling;
  EXPECT_EQ(tiling.m_block * tiling.n_block, 240 * 240);
  EXPECT_EQ(tiling.tail.matrices, 1);
  EXPECT_EQ(ceil_div(240, tiling.tail.m_block) * ceil_div(240, tiling.tail.n_block), 2);
  const cpu::Tiling uneven = plan_of(f32({73, 606}), f32({606, 451})).tiling;
  EXPECT_LE(ceil_div(73, uneven.m_block) * ceil_div(451, uneven.n_block), 4);
}

std::array<std::int64_t, 5> extents(const Layout& a, const Layout& b, const Layout& c,
                                    bool sum_batch = false) {
  const Canonical product(Problem(a, b, c, {.sum_batch = sum_batch}));
  return {product.batch.size(), product.batches, product.m.extent, product.n.extent, product.depth};
}

TEST(Canonical, MergesFoldsAndSwaps) {
  using testing::ElementsAre;
  EXPECT_THAT(extents(f32({2, 3, 1, 4, 5, 6}), f32({2, 3, 1, 4, 6, 7}), f32({2, 3, 1, 4, 5, 7})),
              ElementsAre(1, 24, 5, 7, 6));
  EXPECT_THAT(extents(f32({10, 5, 6}), f32({6, 7}), f32({10, 5, 7})), ElementsAre(1, 1, 50, 7, 6));
  // Grouped-query decode.
  EXPECT_THAT(extents(f32({2, 8, 4, 1, 128}), f32({2, 8, 1, 128, 99}), f32({2, 8, 4, 1, 99})),
              ElementsAre(1, 16, 4, 99, 128));
  // A shared A, with B and C stored row, batch, column.
  EXPECT_THAT(extents(f32({5, 6}), Layout(DType::f32, {10, 6, 7}, {7, 70, 1}),
                      Layout(DType::f32, {10, 5, 7}, {7, 70, 1})),
              ElementsAre(1, 1, 5, 70, 6));
  EXPECT_THAT(extents(f32({3, 5, 6}), f32({3, 6, 7}), f32_transposed({3, 5, 7})),
              ElementsAre(1, 3, 7, 5, 6));
  EXPECT_THAT(extents(f32({3, 5, 6}), f32({3, 6, 1}), f32({3, 5, 1})), ElementsAre(1, 3, 1, 5, 6));
  EXPECT_THAT(extents(f32({3, 5, 6}), f32({3, 6, 7}), f32({5, 7}), true),
              ElementsAre(1, 1, 5, 7, 18));
}

TEST(Planner, ScratchStaysWithinItsLimit) {
  Random random(1);
  const auto extent = [&](int most_bits) {
    return draw(random, 1, std::int64_t{1} << draw(random, 0, most_bits));
  };
  for (int trial = 0; trial < 20000; ++trial) {
    const DType dtype = kDTypes[trial % 4];
    const std::int64_t batch = extent(10);
    const std::int64_t m = extent(trial % 3 == 0 ? 22 : 12);
    const std::int64_t n = extent(trial % 3 == 1 ? 22 : 12);
    const std::int64_t k = extent(trial % 3 == 2 ? 22 : 12) - 1;
    const bool sum_batch = trial % 7 == 0;
    const Problem problem(scrambled(dtype, {batch, m, k}, true, random),
                          scrambled(dtype, {batch, k, n}, true, random),
                          scrambled(dtype, {sum_batch ? 1 : batch, m, n}, false, random),
                          {.sum_batch = sum_batch});
    const cpu::Machine machine{kIsas[draw(random, 0, kIsas.size() - 1)], 16 << draw(random, 10, 13),
                               128 << draw(random, 10, 18), 32 << 20, static_cast<int>(extent(8))};
    const auto forced = static_cast<Strategy>(draw(random, 0, kStrategyCount - 1));
    for (const std::optional<Strategy> strategy :
         {std::optional<Strategy>(), std::optional(forced)}) {
      try {
        const cpu::Plan plan(problem, machine, strategy);
        ASSERT_LE(plan.buffers.bytes, cpu::kMaxScratchBytes) << report::explain(problem, plan);
      } catch (const Error& error) {
        ASSERT_TRUE(strategy) << error.what();
      }
    }
  }
}

TEST(Planner, AGatheredBStreamsWithinTheLimitOfScratch) {
  const cpu::Machine big_caches{Isa::neon, 128 << 10, 4 << 20, 32 << 20, 1};
  for (const std::int64_t k : {16, 256}) {
    const Layout every_other(DType::f32, {k, 1 << 20}, {2 << 20, 2});
    const cpu::Plan plan(problem_of(f32({1, k}), every_other), big_caches,
                         Strategy::iter_batch_basic);
    EXPECT_LE(plan.buffers.bytes, cpu::kMaxScratchBytes);
  }
}

TEST(Planner, TakesARowOfSumsThatOverflowsL2) {
  const Problem problem = problem_of(f32({9, 300}), f32({300, 1500}));
  for (const Isa isa : kIsas)
    EXPECT_GE(cpu::Plan(problem, cramped_machine(isa, 1), Strategy::b_full_load).tiling.m_block, 1);
}

TEST(Planner, ScratchStopsGrowingWithKAndTheBatch) {
  for (const std::int64_t side : {1, 16, 1000}) {
    const auto bytes = [=](std::int64_t batch, std::int64_t k) {
      return plan_of(f32({batch, side, k}), f32_transposed({batch, k, side})).buffers.bytes;
    };
    EXPECT_EQ(bytes(1, 1 << 20), bytes(1, 1 << 30));
    EXPECT_EQ(bytes(1 << 16, 8), bytes(1 << 26, 8));
  }
}

TEST(Planner, TakesProductsAtTheLimitOfSixtyFourBits) {
  constexpr std::int64_t kHuge = std::int64_t{1} << 56;
  for (const auto& [batch, m, n, k] :
       std::array<std::array<std::int64_t, 4>, 6>{{{kHuge, 1, 1, 2},
                                                   {1, kHuge, 2, 2},
                                                   {1, 2, kHuge, 2},
                                                   {1, 2, 2, kHuge},
                                                   {1, 1 << 27, 1 << 27, 9},
                                                   {0, kHuge, 2, 2}}}) {
    const cpu::Plan plan = plan_of(f32({batch, m, k}), f32({batch, k, n}), kMaxThreads);
    EXPECT_LE(plan.buffers.bytes, cpu::kMaxScratchBytes);
  }
}

TEST(Indexing, WindowOrderVisitsEachTileOnceAndTurnsBack) {
  std::vector<std::pair<std::int64_t, std::int64_t>> order;
  for (int index = 0; index < 15; ++index) {
    const TilePosition tile = window_order(index, 5, 3, 2);
    order.emplace_back(tile.row, tile.column);
    EXPECT_EQ(window_index(tile, 5, 3, 2), index);
  }
  const decltype(order) expected{{0, 0}, {1, 0}, {0, 1}, {1, 1}, {0, 2}, {1, 2}, {2, 2}, {3, 2},
                                 {4, 2}, {2, 1}, {3, 1}, {4, 1}, {2, 0}, {3, 0}, {4, 0}};
  EXPECT_EQ(order, expected);
}

}  // namespace
}  // namespace batchmm::test
