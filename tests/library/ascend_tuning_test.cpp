// Tilings that the caller sets, and the search for a better one.
#include <gmock/gmock.h>

#include <iomanip>

#include "support/on_model.hpp"
#include "support/oracle.hpp"
#include "support/table.hpp"

namespace batchmm::test {
namespace {

using testing::HasSubstr;

const AscendCase kLarge{.a = {4096, 4096}, .b = {4096, 4096}};
const AscendCase kGroups{.a = {2048, 32, 48}, .b = {2048, 48, 16}};

// The named fields of the plan, such as "256 64".
std::string fields_with(AscendCase problem, const Record& tiling,
                        std::initializer_list<const char*> names) {
  problem.options.tiling = &tiling;
  const Record record = problem.plan().record();
  std::string text;
  for (const char* name : names) text.append(text.empty() ? "" : " ").append(text_of(record, name));
  return text;
}

std::string refusal(const AscendCase& problem, const Record& tiling) {
  return error_of([&] { fields_with(problem, tiling, {}); });
}

double number(const Record& record, std::string_view name) {
  return std::stod(text_of(record, name));
}

TEST(AscendOverrides, OtherFieldsFollow) {
  EXPECT_EQ(fields_with(kLarge, {{"base_m", 128}, {"base_n", 128}},
                        {"base_k", "m_l1", "k_l1", "l0c_buffers", "unit_flag"}),
            "128 128 256 2 0");
  EXPECT_EQ(
      fields_with(kLarge, {{"base_m", 512}}, {"base_n", "base_k", "l0c_buffers", "unit_flag"}),
      "128 32 1 1");
  EXPECT_EQ(fields_with(kLarge, {{"base_m", 256}, {"base_n", 256}, {"base_k", 128}},
                        {"l0_buffers", "l1_buffers"}),
            "1 2");
  EXPECT_EQ(fields_with(kLarge, {{"k_l1", 512}}, {"base_k", "l1_buffers"}), "64 1");
  EXPECT_EQ(fields_with(kLarge, {{"k_l1", 32}}, {"base_k"}), "32");
  EXPECT_EQ(fields_with(kLarge, {{"l1_buffers", 4}}, {"k_l1"}), "128");
  EXPECT_EQ(fields_with(kLarge, {{"l0c_buffers", 2}}, {"base_m", "base_n"}), "256 128");
  EXPECT_EQ(fields_with(kLarge, {{"cores", 8}}, {"cores", "rounds"}), "8 32");
  EXPECT_EQ(fields_with(kLarge, {{"fixpipe", 2}}, {"fixpipe", "ub_buffers", "set"}),
            "2 1 fixpipe=2");
  EXPECT_EQ(fields_with(kGroups, {{"batch_l1", 4}}, {"strategy", "batch_l0", "batch_out"}),
            "iter_batch_basic 4 4");
  EXPECT_EQ(fields_with(kGroups, {{"batch_l1", 40}}, {"batch_l0"}), "10");
  EXPECT_EQ(fields_with({.a = {8, 4, 2, 64}, .b = {8, 1, 64, 512}}, {{"fold_batch", 1}},
                        {"m_eff", "batch_eff", "strategy"}),
            "8 8 asw_basic");
}

TEST(AscendOverrides, WhatCannotBeIsRefusedByName) {
  EXPECT_THAT(refusal(kLarge, {{"base_m", 512}, {"base_n", 256}}),
              HasSubstr("needs 524288 bytes of L0C, which holds 262144"));
  EXPECT_THAT(refusal(kLarge, {{"base_m", 256}, {"base_k", 256}}),
              HasSubstr("131072 bytes of L0A"));
  EXPECT_THAT(refusal(kLarge, {{"k_l1", 512}, {"l1_buffers", 2}}), HasSubstr("bytes of L1"));
  EXPECT_THAT(refusal(kLarge, {{"tail_split_m", 2}}),
              HasSubstr("32 tiles of the last round in 2 pieces each need more than 32 cores"));
  EXPECT_THAT(refusal(kLarge, {{"base_m", 100}}),
              HasSubstr("base_m is 100, but must be a multiple of 16 from 16 to 4080"));
  EXPECT_THAT(refusal(kLarge, {{"fixpipe", 1}}), HasSubstr("fixpipe is 1, but must be 0 or 2"));
  EXPECT_THAT(refusal(kLarge, {{"window", 1.5}}), HasSubstr("window is 1.5"));
  EXPECT_THAT(refusal(kLarge, {{"cores", 33}}), HasSubstr("cores is 33, but the chip has 32"));
  EXPECT_THAT(refusal(kLarge, {{"base_k", 64}, {"k_l1", 32}}),
              HasSubstr("k_l1 is 32, below base_k"));
  EXPECT_THAT(refusal(kLarge, {{"base_m", 64}, {"base_m", 32}}), HasSubstr("set twice"));
  EXPECT_THAT(refusal(kLarge, {{"base_m", "wide"}}), HasSubstr("must be a number"));
  EXPECT_THAT(refusal(kLarge, {{"m_l1", 64}}), HasSubstr("'m_l1' cannot be set; these can: "));
  EXPECT_THAT(refusal(kLarge, {{"batch_l1", 2}}), HasSubstr("strategy asw_basic has no batch_l1"));
  EXPECT_THAT(refusal(kGroups, {{"batch_l0", 2}, {"base_k", 16}}),
              HasSubstr("several batches must each be one block"));
  EXPECT_THAT(refusal({.a = {2, 2}, .b = {2, 2}, .options = {}}, {{"cores", 1}}),
              HasSubstr("only an Ascend target has a tiling"));
}

TEST(AscendTuning, IsNeverSlowerAndItsPlanRunsAndCanBeSetAgain) {
  const std::vector<Row> rows = read_table("ascend-plans.csv");
  Random random(1);
  int tuned = 0;
  for (std::size_t index = 0; index < rows.size(); index += 17) {
    case_of(rows[index])
        .apply([&](const Layout& a, const Layout& b, const Layout& c, Options options) {
          if (a.size() + b.size() + c.size() > 3'000'000) return;
          const Plan stock(a, b, c, options);
          const Tuning tuning = stock.tune();
          const double best_us = tuning.best().profile().kernel_us();
          EXPECT_LE(best_us, stock.profile().kernel_us());
          EXPECT_NEAR(number(tuning.record(), "tuned_us"), best_us, 1e-5 * best_us);

          Record tiling;
          for (const std::string& setting : split(text_of(tuning.best().record(), "set"), ' ')) {
            if (!setting.empty())
              tiling.push_back({split(setting, '=')[0], std::stod(split(setting, '=')[1])});
          }
          options.strategy = tuning.best().strategy();
          options.tiling = &tiling;
          EXPECT_EQ(Plan(a, b, c, options).profile().kernel_us(), best_us) << tuning.explain();
          EXPECT_TRUE(runs_exactly(a, b, c, options, random));
          ++tuned;
        });
  }
  EXPECT_GT(tuned, 60);
}

TEST(AscendTuning, CuresCannsPoorChoices) {
  const auto check = [](const AscendCase& problem, const char* cure, double least_gain) {
    const Tuning tuning = problem.plan().tune();
    EXPECT_THAT(tuning.explain(), HasSubstr(cure));
    EXPECT_GT(number(tuning.record(), "gain"), least_gain) << tuning.explain();
  };
  // Broadcast gets the default block, which leaves most cores idle.
  check({.a = {1, 200, 2048}, .b = {3, 2048, 256}}, "--strategy ", 1.5);
  // Batches that share B read it again and again.
  check({.a = {2, 16, 1, 128}, .b = {2, 1, 128, 32768}}, "--set fold_batch=1", 2);
  // Neither NZ nor a run of prime length gets groups.
  check({.a = {64, 127, 16, 16},
         .b = {64, 1, 16, 16},
         .trans_a = true,
         .options = {.target = "950pr-28", .ascend = {.b_nz = true}}},
        "--strategy iter_batch_broadcast", 2);
  check({.a = {8, 251, 16, 16}, .b = {8, 1, 16, 16}, .trans_a = true},
        "--strategy iter_batch_broadcast", 1.5);
  // The fixpipe writes unaligned rows slowly.
  check({.a = {2048, 256}, .b = {256, 2038}}, "--set fixpipe=2", 1.2);
}

TEST(AscendTuning, SplitsTheLastRoundAndKeepsWhatWasFixed) {
  const Record tiling{{"base_m", 256}, {"base_n", 256}};
  const AscendCase problem{
      .a = {2304, 2048},
      .b = {2048, 2048},
      .options = {.strategy = Strategy::base, .target = "950pr", .tiling = &tiling}};
  const Tuning tuning = problem.plan().tune();
  const Record best = tuning.best().record();
  EXPECT_EQ(text_of(best, "strategy"), "base");
  EXPECT_EQ(text_of(best, "base_m") + 'x' + text_of(best, "base_n"), "256x256");
  EXPECT_EQ(number(best, "tail_split_m") * number(best, "tail_split_n"), 4);
  EXPECT_GT(number(tuning.record(), "gain"), 1.2);
  EXPECT_THAT(tuning.explain(), HasSubstr("given plan"));
}

TEST(AscendTuning, KeepsLongFp32SumsInPieces) {
  // Unaligned rows would leave faster through the vector cores, which do not add pieces.
  AscendCase problem{.a = {3, 1000, 2048}, .b = {3, 2048, 1001}, .dtype = DType::f32};
  const Record best = problem.plan().tune().best().record();
  EXPECT_EQ(text_of(best, "strategy") + ' ' + text_of(best, "fixpipe"), "asw_basic 0");
}

TEST(AscendTuning, StillTriesOnePlanWhenCannsOwnUsesUpTheEffort) {
  const AscendCase decode{.a = {144, 8, 8, 1, 128}, .b = {144, 8, 1, 128, 32768}};
  const Record tuning = decode.plan().tune().record();
  EXPECT_GT(number(tuning, "gain"), 7);
  EXPECT_EQ(number(tuning, "plans_simulated"), 2);
}

TEST(AscendTuning, PassesOverStrategiesThatASmallChipCannotHold) {
  const Record chip{
      {"base", "950pr"}, {"l0c_bytes", 8 << 10}, {"default_block_m", 32}, {"default_block_n", 48}};
  const AscendCase problem{.a = {1, 15}, .b = {15, 152}, .options = {.chip = &chip}};
  EXPECT_GE(number(problem.plan().tune().record(), "gain"), 1);
}

// Each figure is that of CANN's plan for the changed product.
TEST(AscendTuning, ListsWhatStockCannCanChange) {
  const AscendCase problem{.a = {4, 8, 250, 100}, .b = {4, 1, 100, 2038}};
  const std::string text = problem.plan().tune().explain();
  const auto check = [&](const char* change, const AscendCase& changed) {
    const double us = changed.plan().profile().kernel_us();
    EXPECT_THAT(text, HasSubstr(concat(change, ": ", std::fixed, std::setprecision(2),
                                       problem.plan().profile().kernel_us() / us, "x, ",
                                       std::setprecision(3), us, " us")));
  };
  check("pad N from 2038 to 2048", {.a = problem.a, .b = {4, 1, 100, 2048}});
  check("pad K from 100 to 128", {.a = {4, 8, 250, 128}, .b = {4, 1, 128, 2038}});
  check("store B transposed", {.a = problem.a, .b = problem.b, .trans_b = true});
  check("store B in FRACTAL_NZ",
        {.a = problem.a, .b = problem.b, .options = {.target = "950pr", .ascend = {.b_nz = true}}});
  check("the 8 batches that share a B are one matrix", {.a = {4, 1, 2000, 100}, .b = problem.b});
}

}  // namespace
}  // namespace batchmm::test
