// Predicted times: what must hold whatever the model's constants are, and how close those come to
// published timings.
#include <gmock/gmock.h>

#include "ascend/run/estimate.hpp"
#include "ascend/usage.hpp"
#include "calibration/published.hpp"
#include "support/oracle.hpp"

namespace batchmm::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Profile profile_with(AscendCase problem, const Record& tiling) {
  problem.options.tiling = &tiling;
  return problem.plan().profile();
}

std::int64_t count_of(const Profile& profile, std::string_view name) {
  return std::stoll(text_of(profile.record(), name));
}

TEST(AscendProfile, MeetsItsGoalsOnPublishedTimings) {
  std::vector<double> kernel_errors;
  std::vector<double> short_kernel_errors;
  std::vector<double> mac_errors;
  for (const Published& timing : published_timings()) {
    const Record predicted = timing.predict();
    if (const std::optional<double> us = timing.measured("kernel_us")) {
      kernel_errors.push_back(std::abs(number_of(predicted, "kernel_us") / *us - 1));
      if (*us < 100) short_kernel_errors.push_back(kernel_errors.back());
    }
    if (const std::optional<double> us = timing.measured("mac_us"))
      mac_errors.push_back(std::abs(number_of(predicted, "mac_us") / *us - 1));
  }
  EXPECT_EQ(kernel_errors.size(), 33);
  EXPECT_LE(median(kernel_errors), 0.10);
  EXPECT_LE(median(short_kernel_errors), 0.10);
  EXPECT_LE(median(mac_errors), 0.05);
}

TEST(AscendProfile, AFullLoadReadsItsOperandOnceACoreInsteadOfOnceATile) {
  const Record tiling{{"base_m", 256}, {"base_n", 256}, {"base_k", 64}};
  constexpr std::int64_t kBytes = std::int64_t{256} * 64 * 2;
  const auto check = [&](AscendCase problem, Strategy full_load, const std::string& operand) {
    problem.options.strategy = Strategy::asw_basic;
    const Profile plain = profile_with(problem, tiling);
    problem.options.strategy = full_load;
    const Profile resident = profile_with(problem, tiling);
    EXPECT_EQ(count_of(plain, operand + "_read_bytes"), 128 * kBytes);
    EXPECT_EQ(count_of(resident, operand + "_read_bytes"), 32 * kBytes);
    EXPECT_EQ(count_of(resident, operand + "_read_transfers"), 32);
  };
  check({.a = {256, 64}, .b = {64, 32768}}, Strategy::a_full_load, "a");
  check({.a = {32768, 64}, .b = {64, 256}}, Strategy::b_full_load, "b");
}

TEST(AscendProfile, CountsEachPathsBytes) {
  const Profile profile =
      profile_with({.a = {512, 256}, .b = {256, 768}, .bias = true},
                   {{"base_m", 256}, {"base_n", 128}, {"k_l1", 128}, {"fixpipe", 2}});
  constexpr std::int64_t kTiles = 12;
  EXPECT_EQ(count_of(profile, "gm_to_l1_bytes"), kTiles * ((256 + 128) * 256 + 128) * 2);
  EXPECT_EQ(count_of(profile, "gm_to_l1_transfers"), kTiles * (2 * 2 + 1));
  EXPECT_EQ(count_of(profile, "l1_to_l0a_bytes"), kTiles * 256 * 256 * 2);
  EXPECT_EQ(count_of(profile, "l1_to_bt_bytes"), kTiles * 128 * 2);
  EXPECT_EQ(count_of(profile, "l0c_to_gm_bytes"), 0);
  EXPECT_EQ(count_of(profile, "l0c_to_ub_bytes"), 512 * 768 * 2);
  EXPECT_EQ(count_of(profile, "ub_to_gm_bytes"), 512 * 768 * 2);
  // Each line of A, B and the bias misses once.
  const double distinct = ((512 + 768) * 256 + 768) * 2;
  EXPECT_DOUBLE_EQ(number_of(profile.record(), "l2_hit_rate"),
                   1 - distinct / static_cast<double>(count_of(profile, "gm_to_l1_bytes")));
}

TEST(AscendProfile, NamesTheBottleneck) {
  const auto bottleneck = [](const AscendCase& problem) {
    return text_of(problem.plan().profile().record(), "bottleneck");
  };
  EXPECT_EQ(bottleneck({.a = {2048, 2048}, .b = {2048, 2048}}), "mac");
  EXPECT_EQ(bottleneck({.a = {64, 1, 1024}, .b = {64, 1024, 512}}), "memory");
  EXPECT_EQ(bottleneck({.a = {4096, 16}, .b = {16, 4095}}), "fixpipe");
  EXPECT_EQ(bottleneck({.a = {16, 16}, .b = {16, 16}}), "start-up");
}

TEST(AscendProfile, NeverBeatsTheRoofline) {
  const std::vector<Row> rows = read_table("ascend-plans.csv");
  int profiled = 0;
  for (std::size_t index = 0; index < rows.size(); index += 5) {
    case_of(rows[index])
        .apply([&](const Layout& a, const Layout& b, const Layout& c, const Options& options) {
          if (a.size() + b.size() + c.size() > 100'000'000) return;
          const Problem problem(a, b, c, options);
          const ascend::Plan plan(problem, options.ascend, *ascend::find_chip(options.target),
                                  std::nullopt);
          EXPECT_GT(ascend::kernel_us(simulate(problem, plan)), ascend::Roofline(plan).us())
              << index;
          ++profiled;
        });
  }
  EXPECT_GT(profiled, 400);
}

TEST(AscendProfile, ListsEachStepAndSaysWhatNoTimingCovers) {
  const Layout padded_a(DType::f32, {40, 20, 30}, {700, 35, 1});
  const Plan plan(padded_a, {DType::f32, {40, 30, 50}}, {DType::f32, {20, 50}},
                  {.sum_batch = true, .target = "950pr"});
  EXPECT_THAT(plan.explain(), HasSubstr("steps      copy A dense, iter_batch_basic, epilogue\n"));
  EXPECT_THAT(plan.profile().explain(),
              AllOf(HasSubstr("| predicted "), HasSubstr("| copy A dense "),
                    HasSubstr("| iter_batch_basic "), HasSubstr("| epilogue "),
                    HasSubstr("| total "), HasSubstr("Instruction-cache misses are not modelled"),
                    HasSubstr("No published timing covers strategy iter_batch_basic, f32, the "
                              "steps around the operator.")));
  const AscendCase covered{.a = {512, 512}, .b = {512, 512}};
  EXPECT_THAT(covered.plan().profile().explain(), Not(HasSubstr("No published timing")));
}

TEST(AscendProfile, AFirstLaunchIsSlowerAndAProfileRepeats) {
  AscendCase problem{.a = {3, 300, 500}, .b = {3, 500, 700}};
  const Profile later = problem.plan().profile();
  EXPECT_EQ(later.trace(), problem.plan().profile().trace());
  problem.options.ascend.first_launch = true;
  EXPECT_GT(problem.plan().profile().kernel_us(), later.kernel_us());
}

TEST(AscendProfile, ALongTimelineIsCutAndSaysSo) {
  const Profile profile = profile_with({.a = {4096, 4096}, .b = {4096, 4096}},
                                       {{"base_m", 64}, {"base_n", 64}, {"base_k", 64}});
  EXPECT_THAT(profile.trace(), AllOf(testing::SizeIs(testing::Lt(40'000'000)),
                                     HasSubstr("the timeline is cut here")));
  EXPECT_THAT(profile.svg(), AllOf(testing::SizeIs(testing::Lt(400'000)), HasSubstr("cut short")));
}

TEST(AscendProfile, TakesTheLargestCubeThatTheManualPromises) {
  for (const DType dtype : {DType::f16, DType::bf16}) {
    const Layout square(dtype, {49152, 49152});
    const ascend::Plan plan({square, square, square, {}}, {}, *ascend::find_chip("950pr"),
                            std::nullopt);
    EXPECT_LE(ascend::estimate(plan).effort, ascend::kMostEffort);
  }
}

TEST(AscendProfile, IsRefusedWithACause) {
  const AscendCase on_cpu{.a = {2, 2}, .b = {2, 2}, .options = {}};
  EXPECT_THAT(error_of([&] { static_cast<void>(on_cpu.plan().profile()); }),
              HasSubstr("only an Ascend target's plan has a profile"));
  const AscendCase huge{.a = {1 << 20, 1 << 17}, .b = {1 << 17, 16}};
  EXPECT_THAT(error_of([&] { static_cast<void>(huge.plan().profile()); }),
              HasSubstr("of the chip's 128 GiB"));
  const AscendCase endless{.a = {100'000, 100'000}, .b = {100'000, 100'000}};
  EXPECT_THAT(error_of([&] { static_cast<void>(endless.plan().profile()); }),
              HasSubstr("too much work for the device model"));
}

}  // namespace
}  // namespace batchmm::test
