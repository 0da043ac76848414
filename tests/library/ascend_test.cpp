// The Ascend planner beyond the recorded plans: its other inputs, its refusals and its reports.
#include <gmock/gmock.h>

#include "ascend/schedule.hpp"
#include "support/ascend.hpp"
#include "support/oracle.hpp"

namespace batchmm::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string field(const AscendCase& problem, std::string_view name) {
  return text_of(problem.plan().record(), name);
}

std::string refusal(const AscendCase& problem) {
  return error_of([&] { return problem.plan(); });
}

Options on(std::string_view target, const AscendOptions& ascend = {}) {
  return {.target = target, .ascend = ascend};
}

TEST(Ascend, RefusalsNameTheRule) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 31;
  EXPECT_EQ(refusal({{2, 2}, {2, 2}, DType::f64}),
            "BatchMatMulV3 takes f16, bf16 or f32, but A and B are f64");
  EXPECT_EQ(refusal({{2, 2}, {1, 1, 1, 1, 2, 2, 2}}),
            "BatchMatMulV3 takes at most 4 batch levels, but B has 5");
  EXPECT_EQ(refusal({.a = {2, 0}, .b = {0, 2}, .bias = true}),
            "BatchMatMulV3 takes K = 0 only without a bias");
  EXPECT_THAT(refusal({{0, 2, 2}, {2, 2}}), HasSubstr("no batch extent of 0"));
  EXPECT_THAT(refusal({{0, 2}, {2, 2}}), HasSubstr("needs M from 1"));
  EXPECT_THAT(refusal({{2, 2}, {2, kLimit}}), HasSubstr("needs N from 1 to 2^31 - 1"));
  EXPECT_THAT(refusal({{4, kLimit / 4, 2}, {2, 2}}), HasSubstr("with the batch folded"));
  EXPECT_THAT(refusal({{kLimit, kLimit / 64, 1, 1}, {kLimit, kLimit / 64, 1, 1}}),
              HasSubstr("cannot address"));
  EXPECT_THAT(refusal({.a = {2, 2}, .b = {2, 2}, .dtype = DType::bf16, .options = on("dav-resv")}),
              HasSubstr("only f16"));
  EXPECT_THAT(refusal({.a = {2, 2}, .b = {2, 2}, .options = on("dav-resv", {.b_nz = true})}),
              HasSubstr("only ND"));
  EXPECT_THAT(refusal({.a = {2, 2}, .b = {2, 2}, .options = on("cpu", {.b_nz = true})}),
              HasSubstr("only Ascend targets"));
}

TEST(Ascend, TheTwoDefectsGetRightPlans) {
  for (const Options& options : {on("950pr", {.b_nz = true}), on("dav-resv")}) {
    const AscendCase empty_sum{.a = {4, 64, 0}, .b = {4, 0, 64}, .options = options};
    EXPECT_EQ(field(empty_sum, "strategy"), "k_zero");
    EXPECT_EQ(field(empty_sum, "zero_elems"), "16384");
    EXPECT_THAT(empty_sum.plan().explain(), HasSubstr("CANN passes over k_zero"));
  }
  EXPECT_EQ(field({{4, 65536, 0}, {4, 0, 16384}}, "zero_elems"), "4294967296");
  EXPECT_THAT((AscendCase{{4, 65536, 0}, {4, 0, 16384}}.plan().explain()),
              HasSubstr("would clear too few"));
}

// No recorded plan lies on these edges.
TEST(Ascend, StreamKAtTheEdgesOfItsRules) {
  EXPECT_EQ(field({{32, 2'000'000}, {2'000'000, 32}, DType::f32}, "strategy"), "stream_k");
  EXPECT_NE(field({{32, 2'000'001}, {2'000'001, 32}, DType::f32}, "strategy"), "stream_k");
  for (const std::int64_t m : {2, 3}) {
    const AscendCase few_rows{{m, 100'000}, {100'000, 129}};
    EXPECT_EQ(field(few_rows, "strategy"), "stream_k");
    EXPECT_EQ(field(few_rows, "fixpipe"), m == 2 ? "0" : "2");
  }
}

TEST(Ascend, BatchedBiasLeavesOnlyBase) {
  const auto with_bias = [](const Dims& b, const Dims& bias) {
    return AscendCase{
        .a = {64, 16, 16},
        .b = b,
        .options = {.bias = {{nullptr, Layout(DType::f16, bias)}}, .target = "950pr"}};
  };
  EXPECT_EQ(field(with_bias({64, 16, 16}, {1, 16}), "strategy"), "iter_batch_basic");
  EXPECT_EQ(field(with_bias({64, 16, 16}, {64, 1, 16}), "strategy"), "base");
  EXPECT_THAT(refusal(with_bias({64, 16, 16}, {1, 1, 16})),
              HasSubstr("the same ones as both A and B"));
  EXPECT_THAT(refusal(with_bias({16, 16}, {64, 1, 16})), HasSubstr("folded into M here"));
  EXPECT_EQ(refusal(with_bias({16, 16}, {1, 1, 16})), "no error");
}

TEST(Ascend, DeterminismAndTheLegacyApi) {
  const auto key = [](const Dims& a, const Dims& b, const AscendOptions& ascend) {
    return field({.a = a, .b = b, .options = on("950pr", ascend)}, "tiling_key");
  };
  EXPECT_EQ(key({31, 27504}, {27504, 5}, {.determinism = 1}), "4098");
  EXPECT_EQ(key({31, 27504}, {27504, 5}, {.determinism = 2}), "2");
  EXPECT_EQ(key({31, 27504}, {27504, 5}, {.legacy_api = true}), "4097");
  EXPECT_EQ(key({256, 64}, {64, 32768}, {.legacy_api = true}), "65537");
  EXPECT_EQ(key({4, 999, 999}, {4, 999, 999}, {.legacy_api = true}), "1");
  EXPECT_EQ(key({4, 1, 999, 999}, {4, 999, 999}, {}), "1282");
  EXPECT_EQ(key({4, 1, 999, 999}, {4, 999, 999}, {.legacy_api = true}), "0");
}

TEST(Ascend, InterleavedAndStridedOperands) {
  const auto plan = [](const Dims& a_strides, const Dims& b_strides) {
    return Plan({DType::f16, {134, 16, 64}, a_strides}, {DType::f16, {134, 64, 32}, b_strides},
                {DType::f16, {134, 16, 32}}, on("950pr"));
  };
  const Dims dense_a{1024, 64, 1};
  const Dims dense_b{2048, 32, 1};
  const Dims view_a{64, 134 * 64, 1};
  const Dims view_b{32, 134 * 32, 1};
  EXPECT_EQ(plan(dense_a, dense_b).strategy(), Strategy::merge_batch);
  EXPECT_EQ(plan(dense_a, view_b).strategy(), Strategy::iter_batch_basic);
  EXPECT_EQ(text_of(plan(dense_a, view_b).record(), "batch_l1"), "2");  // 5 does not divide 134.
  EXPECT_EQ(plan(view_a, dense_b).strategy(), Strategy::base);
  EXPECT_EQ(text_of(plan(view_a, view_b).record(), "tiling_key"), "1");
  EXPECT_EQ(text_of(plan(view_a, {64, 1, 134 * 64}).record(), "tiling_key"), "65");
  EXPECT_EQ(plan({2048, 128, 1}, dense_b).strategy(), Strategy::merge_batch);
  EXPECT_THAT(plan({2048, 128, 1}, dense_b).explain(), HasSubstr("cannot read A's strides"));
}

TEST(Ascend, TheReservedPlatformHasFiveStrategies) {
  const AscendCase general{.a = {2, 1, 999, 999}, .b = {2, 999, 999}, .options = on("dav-resv")};
  EXPECT_EQ(field(general, "tiling_key"), "0");
  EXPECT_EQ(field(general, "base_m"), "128");
  EXPECT_EQ(field(general, "shift"), "42");
  EXPECT_THAT(
      field(general, "declined"),
      testing::MatchesRegex(
          "iter_batch_basic: [^;]*; a_full_load: [^;]*; b_full_load: [^;]*; asw_basic: [^;]*"));
  EXPECT_EQ(field({.a = {64, 16, 16}, .b = {64, 16, 200}, .options = on("dav-resv")}, "tiling_key"),
            "257");
  EXPECT_EQ(field({.a = {64, 16, 16}, .b = {64, 16, 200}}, "fixpipe"), "2");

  AscendCase resident{.a = {128, 64}, .b = {64, 32768}, .options = on("dav-resv")};
  EXPECT_EQ(field(resident, "tiling_key"), "65537");
  EXPECT_EQ(field(resident, "base_n"), "256");
  EXPECT_EQ(field(resident, "l2_bypass"), "0");
  resident.options.ascend.l2_bypass = true;
  EXPECT_EQ(field(resident, "l2_bypass"), "2");
  resident.options.strategy = Strategy::stream_k;
  EXPECT_EQ(refusal(resident), "this target has no strategy stream_k");
}

TEST(Ascend, ExplainsEachPartOfAPlan) {
  const std::string text = AscendCase{.a = {130, 33, 64}, .b = {64, 200}}.plan().explain();
  EXPECT_THAT(text, HasSubstr("batch 1, M 4290, N 200, K 64, with A's 130 batches folded into M"));
  EXPECT_THAT(text, HasSubstr("batch 1 is not above 32 cores"));
  EXPECT_THAT(text, HasSubstr("17 tiles are below 128"));
  EXPECT_THAT(text, HasSubstr("would go to MatMulV3"));
  EXPECT_THAT(text, HasSubstr("bound      memory"));
  EXPECT_THAT((AscendCase{.a = {130, 33, 64}, .b = {64, 200}, .trans_a = true}.plan().explain()),
              Not(HasSubstr("would go to")));
  EXPECT_EQ(field({{4096, 4096}, {4096, 4096}}, "bound"), "compute");

  // 260 tiles of 256 x 128: eight full rounds, then four tiles that are each cut in two.
  const AscendCase full_load{{256, 64}, {64, 260 * 128}};
  EXPECT_THAT(full_load.plan().explain(),
              HasSubstr("the last of 9 rounds uses 8 of 32 cores, each tile cut in 2"));
  EXPECT_EQ(field(full_load, "core_use"), concat(260.0 / 32 / 8.5));
  EXPECT_EQ(field(full_load, "l1_bytes"), concat(256 * 64 * 2 + 4 * 128 * 64 * 2));
  EXPECT_EQ(field(full_load, "l0a_bytes"), concat(2 * 256 * 64 * 2));
  EXPECT_EQ(field(full_load, "l0b_bytes"), concat(2 * 128 * 64 * 2));
  EXPECT_EQ(field(full_load, "l0c_bytes"), concat(2 * 256 * 128 * 4));
}

TEST(Ascend, ReasonsNameTheConditionThatFailed) {
  EXPECT_THAT(
      field({.a = {64, 197, 64}, .b = {64, 64, 197}, .trans_b = true}, "declined"),
      HasSubstr(
          "iter_batch_basic: one C, 173056 bytes, is above half of L0C, 131072, and the largest "
          "group that fits, 4, would use the cores 50%, below 80% (it would run groups of 2)"));
  EXPECT_THAT(
      field({.a = {64, 16, 16}, .b = {64, 16, 1024}, .bias = true}, "declined"),
      HasSubstr(
          "iter_batch_basic: the bias, 4096 bytes in fp32, is above half of the bias table, 2048"));
  EXPECT_THAT(field({{2, 64, 3000}, {2, 3000, 64}}, "declined"),
              HasSubstr("K = 3000, rounded up to 3072, is below 4096"));
  EXPECT_THAT(field({{2, 32, 250, 250}, {2, 1, 250, 250}}, "declined"),
              HasSubstr("holds only one batch"));
  EXPECT_THAT(field({{8, 31, 16, 16}, {8, 1, 16, 16}}, "declined"),
              HasSubstr("a run of 31 batches has no divisor from 2 to a core's share, 8"));
}

TEST(Ascend, AnEpilogueIsPlannedAsAnF32Product) {
  AscendCase outer{{256, 8, 1}, {256, 1, 8}};
  EXPECT_EQ(field(outer, "strategy"), "to_mul");
  outer.options.alpha = 2;
  EXPECT_THAT(outer.plan().explain(), HasSubstr("the output is wider than the inputs"));
  EXPECT_THAT(outer.plan().explain(), HasSubstr("the epilogue sums, scales, adds and rounds once"));
}

TEST(Ascend, TilesFollowTheSlidingWindow) {
  const Layout a(DType::f16, {2, 1, 8 * 256, 16});
  const Layout b(DType::f16, {2, 16, 2 * 256});
  const ascend::Plan plan(Problem(a, b, {DType::f16, product_shape(a.shape, b.shape)}, {}), {}, {},
                          Strategy::base);
  std::string order;
  for (int core = 0; core < 16; ++core) {
    const TilePosition tile = ascend::Schedule(plan).work(0, core)->tile;
    order += concat(tile.row, tile.column, ' ');
  }
  EXPECT_EQ(order, "00 10 20 30 01 11 21 31 41 51 61 71 40 50 60 70 ");
}

TEST(Ascend, ThePictureShowsWhoTakesWhatAndStaysSmall) {
  const Record chip{{"base", "950pr"}, {"name", "<a&b>\n"}};
  const std::string picture =
      AscendCase{.a = {256, 64}, .b = {64, 260 * 128}, .options = {.chip = &chip}}.plan().svg();
  EXPECT_THAT(picture, HasSubstr("round 8, core 7: batch 0, tile 0,259"));
  EXPECT_THAT(picture, HasSubstr("round 8, core 8: idle"));
  EXPECT_THAT(picture, HasSubstr("on &lt;a&amp;b&gt;\\x0a:"));
  EXPECT_LT((AscendCase{{999, 1 << 20, 64}, {999, 64, 1 << 20}}.plan().svg().size()), 1 << 20);
}

TEST(TilingKey, DecodesEveryField) {
  const Record key = decode_tiling_key(0x201052);
  EXPECT_EQ(text_of(key, "strategy"), "stream_k");
  for (const auto& [name, value] : {std::pair("api", "2"),
                                    {"trans_a", "1"},
                                    {"trans_b", "1"},
                                    {"batch_mode", "0"},
                                    {"compute", "1"},
                                    {"resident", "0"},
                                    {"fixpipe", "2"}}) {
    EXPECT_EQ(text_of(key, name), value) << name;
  }
  EXPECT_THAT(text_of(decode_tiling_key(65536), "strategy"), HasSubstr("never gives this key"));
  EXPECT_THAT(error_of([] { decode_tiling_key(3); }), HasSubstr("its field api is 3"));
  EXPECT_THAT(error_of([] { decode_tiling_key(1 << 24); }), HasSubstr("24 bits"));
  EXPECT_THAT(error_of([] { decode_tiling_key(-1); }), HasSubstr("24 bits"));
}

TEST(Chips, ADescriptionPlansAsItsBuiltInChip) {
  for (const std::string& target : targets()) {
    if (target == "cpu" || target == "cuda") continue;
    const Record description = describe_chip(target);
    const AscendCase by_name{.a = {7, 999, 999}, .b = {7, 999, 999}, .options = on(target)};
    AscendCase described = by_name;
    described.options = {.chip = &description};
    EXPECT_EQ(described.plan().explain(), by_name.plan().explain());
  }
  EXPECT_EQ(text_of(describe_chip("950PR_957b"), "memory_bytes_per_cycle"), "27");
  EXPECT_THAT(text_of(describe_chip("950dt"), "note"), HasSubstr("derived"));
}

TEST(Chips, ASenselessDescriptionIsRefusedByField) {
  const auto with = [](const Field& changed) {
    const Record chip{{"base", "950pr"}, changed};
    return refusal({.a = {2, 2}, .b = {2, 2}, .options = {.chip = &chip}});
  };
  EXPECT_EQ(with({"cube_cores", -4.0}),
            "chip field 'cube_cores' is -4, but must be from 1 to 1024");
  EXPECT_THAT(with({"clock_mhz", 1.65}), HasSubstr("'clock_mhz' must be a whole number"));
  EXPECT_THAT(with({"l1_bytes", "big"}), HasSubstr("'l1_bytes' must be a whole number"));
  EXPECT_THAT(with({"l1_bytes", 524289.0}),
              HasSubstr("'l1_bytes' is 524289, but must be a multiple of 32"));
  EXPECT_THAT(with({"l0c_bytes", 131072.0}),
              HasSubstr("'l0c_bytes' is 131072, but default_block_m"));
  EXPECT_THAT(with({"l2_bytes_per_cycle", 10.0}),
              HasSubstr("'l2_bytes_per_cycle' is 10, slower than"));
  EXPECT_THAT(with({"cores", 8.0}), HasSubstr("unknown chip field 'cores'"));
  EXPECT_THAT(with({"name", ""}), HasSubstr("'name' is empty"));
  EXPECT_THAT(with({"name", 8.0}), HasSubstr("'name' must be text"));
  EXPECT_THAT(with({"base", "950dt"}), HasSubstr("'base' is given twice"));
  const Record partial{{"cube_cores", 8.0}};
  EXPECT_THAT(refusal({.a = {2, 2}, .b = {2, 2}, .options = {.chip = &partial}}),
              HasSubstr("'vector_cores' is missing"));
}

}  // namespace
}  // namespace batchmm::test
