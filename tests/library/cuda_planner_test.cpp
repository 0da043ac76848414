// The cuda target's rules, for GPUs that are only described.
#include <gmock/gmock.h>

#include "cuda/plan.hpp"
#include "report/cuda_plan.hpp"
#include "support/oracle.hpp"

namespace batchmm::test {
namespace {

using enum Strategy;
using testing::HasSubstr;

Problem problem_of(const Layout& a, const Layout& b, const Options& options = {}) {
  return {a, b, {a.dtype, product_shape(a.shape, b.shape)}, options};
}

cuda::Plan plan_of(const Problem& problem, std::optional<Strategy> forced = std::nullopt) {
  return {problem, cuda::kH100, false, forced};
}

std::string explain_base(const Problem& problem) {
  return report::explain(problem, plan_of(problem, base));
}

TEST(CudaPlanner, EachStrategyIsChosenForTheShapesThatItIsFor) {
  const auto chosen = [](const Dims& a, const Dims& b, bool trans_a = false, bool trans_b = false) {
    const auto layout = [](const Dims& shape, bool transposed) {
      return transposed ? column_major(DType::bf16, shape) : Layout(DType::bf16, shape);
    };
    return plan_of(problem_of(layout(a, trans_a), layout(b, trans_b))).choice.strategy;
  };
  EXPECT_EQ(chosen({9, 64, 0}, {9, 0, 64}), k_zero);
  EXPECT_EQ(chosen({7000, 4, 1}, {7000, 1, 4096}), to_mul);
  EXPECT_EQ(chosen({13, 5'000'000}, {5'000'000, 7}, true), stream_k);
  EXPECT_EQ(chosen({4'000'000, 3, 3}, {4'000'000, 3, 3}), merge_batch);
  EXPECT_EQ(chosen({1'000'000, 3}, {3, 3}), merge_batch);
  EXPECT_EQ(chosen({10'000, 100, 96}, {96, 48}, true), iter_batch_broadcast);
  EXPECT_EQ(chosen({300'000, 16, 16}, {300'000, 16, 16}), iter_batch);
  EXPECT_EQ(chosen({130, 1, 252}, {130, 252, 4560}, false, true), a_full_load);
  EXPECT_EQ(chosen({3072, 197, 64}, {3072, 64, 197}, false, true), b_full_load);
  EXPECT_EQ(chosen({8, 2048, 2048}, {8, 2048, 2048}), base);
}

TEST(CudaPlanner, AnEmptyResultIsReportedAsNoBlocks) {
  const std::vector<std::pair<Dims, Dims>> shapes{
      {{0, 58, 2, 4000}, {4000, 16}}, {{0, 5, 7}, {0, 7, 3}}, {{0, 3, 5, 7}, {3, 7, 3}},
      {{3, 0, 5, 7}, {3, 1, 7, 3}},   {{3, 0, 7}, {3, 7, 3}}, {{3, 5, 7}, {3, 7, 0}},
      {{0, 0, 0}, {0, 0, 0}}};
  for (const auto& [a, b] : shapes) {
    for (const Layout& layout : {Layout(DType::f16, a), column_major(DType::f16, a)}) {
      const Problem problem = problem_of(layout, {DType::f16, b});
      const cuda::Plan plan = plan_of(problem);
      EXPECT_THAT(report::explain(problem, plan), HasSubstr("0 for 0 items"));
      const Record record = report::record(problem, plan);
      EXPECT_EQ(std::get<std::int64_t>(std::ranges::find(record, "blocks", &Field::name)->value),
                0);
    }
  }
}

TEST(CudaPlanner, CublasGetsPassesOnlyWhereItNeedsThem) {
  const Layout square(DType::bf16, {6, 512, 512});
  const auto has_passes = testing::AnyOf(HasSubstr("\nbefore"), HasSubstr("\nafter"));
  EXPECT_THAT(
      explain_base(problem_of(square, square.transposed())),
      testing::AllOf(HasSubstr("in 1 strided-batched call of 6"), testing::Not(has_passes)));
  EXPECT_THAT(explain_base(problem_of({DType::bf16, {512, 512}, {1024, 2}}, square)),
              HasSubstr("A is copied"));
  for (const DType dtype : {DType::bf16, DType::f32}) {
    EXPECT_THAT(
        explain_base(problem_of(square, square, {.bias = ConstView(nullptr, {dtype, {512}})})),
        HasSubstr(dtype == DType::f32 ? "a pass applies the epilogue" : "is put in C"));
  }
  // The broadcast is not copied out: the longer axis is strided, and the shorter is a loop.
  const Problem two_sided = problem_of({DType::f32, {3, 1, 64, 64}}, {DType::f32, {1, 50, 64, 64}});
  EXPECT_THAT(explain_base(two_sided), HasSubstr("in 3 strided-batched calls of 50"));
  EXPECT_EQ(plan_of(two_sided, base).workspace_bytes(), 0);
}

TEST(CudaPlanner, RefusalsNameTheirCause) {
  const Layout whole(DType::i32, {4, 4});
  const Layout square(DType::f32, {4096, 4096});
  EXPECT_THAT(error_of([&] { plan_of(problem_of(whole, whole)); }), HasSubstr("f16, not i32"));
  EXPECT_THAT(error_of([&] { plan_of(problem_of(square, square), asw_basic); }),
              HasSubstr("no strategy asw_basic"));
  EXPECT_THAT(error_of([&] { plan_of(problem_of(square, square), a_full_load); }),
              HasSubstr("A's 4096x4096 does not fit"));
  EXPECT_THAT(error_of([&] { Plan(square, square, square, {.cuda = {.device = 0}}); }),
              HasSubstr("only target cuda"));
}

void expect_kernel_can_take(const cuda::Plan& plan) {
  const cuda::Tiling& tiling = plan.tiling;
  const cuda::Geometry geometry(plan.product, tiling);
  EXPECT_GE(geometry.blocks(plan.gpu), 1);
  EXPECT_LE(geometry.shared_bytes, plan.gpu.shared_bytes);
  EXPECT_LE(tiling.splits, geometry.steps);
  EXPECT_LE(geometry.steps, INT32_MAX);
  EXPECT_LE(plan.workspace_bytes(), 64 << 20);
  if (!tiling.has_steps()) return;
  EXPECT_EQ(tiling.chunk % geometry.unit.depth, 0);
  const std::int64_t units =
      tiling.matrices * tiling.slices * geometry.row_units * geometry.column_units;
  EXPECT_LE(units * geometry.unit.lanes, geometry.steps > 1 ? cuda::kThreads : 1 << 20);
  EXPECT_TRUE(!tiling.resident ||
              (tiling.splits == 1 && geometry.slots.at(*tiling.resident).matrices == 1));
}

TEST(CudaPlanner, EveryPlanFitsItsGpuAndItsKernel) {
  const std::array<cuda::Gpu, 3> gpus{{cuda::kH100,
                                       {"A100", -1, 80, 108, 163 << 10, 40 << 20, 1400, 2},
                                       {"small", -1, 86, 20, 99 << 10, 2 << 20, 120, 64}}};
  Random random(1);
  const auto extent = [&](int most_bits) {
    return draw(random, 1, std::int64_t{1} << draw(random, 0, most_bits));
  };
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    const DType dtype = kDTypes.at(round % 4);
    const std::int64_t batch = extent(16);
    const std::int64_t k = extent(round % 7 == 0 ? 22 : 10);
    const Dims a{round % 5 == 0 ? 1 : batch, extent(11), k};
    const Dims b{round % 5 == 1 ? 1 : batch, k, extent(11)};
    const Dims c = round % 11 == 0 ? Dims{a[1], b[2]} : product_shape(a, b);
    const Problem problem(scrambled(dtype, a, true, random), scrambled(dtype, b, true, random),
                          scrambled(dtype, c, false, random), {.sum_batch = true});
    for (int strategy = 0; strategy < static_cast<int>(base); ++strategy) {
      try {
        const cuda::Plan plan(problem, gpus.at(round % 3), false, Strategy(strategy));
        SCOPED_TRACE(report::explain(problem, plan));
        expect_kernel_can_take(plan);
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::unsupported);
      }
    }
    EXPECT_NO_THROW(cuda::Plan(problem, gpus.at(round % 3), false, std::nullopt));
  }
}

}  // namespace
}  // namespace batchmm::test
