// Tunes a seeded sample of CANN's recorded plans, and prints the predicted gains for
// docs/profiling.md. The argument is the seed.
#include <chrono>
#include <cstdio>

#include "calibration/published.hpp"

int main(int argc, char** argv) try {
  using namespace batchmm;
  using namespace batchmm::test;
  constexpr std::size_t kSampleSize = 100;
  constexpr double kShortestUs = 20;
  const ascend::model::Costs costs;

  std::vector<Row> rows = read_table("ascend-plans.csv");
  Random random(argc > 1 ? std::stoull(argv[1]) : 1);
  std::vector<double> gains;
  std::vector<double> headrooms;
  std::vector<double> headrooms_after_start;
  std::vector<double> seconds;
  while (gains.size() < kSampleSize) {
    std::swap(rows[draw(random, 0, std::ssize(rows) - 1)], rows.back());
    const Row row = std::move(rows.back());
    rows.pop_back();
    const Plan plan = case_of(row).plan();
    const double us = plan.profile().kernel_us();
    if (us <= kShortestUs) continue;

    const auto start = std::chrono::steady_clock::now();
    const Tuning tuning = plan.tune();
    seconds.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    const double floor_us = number_of(tuning.record(), "roofline_us");
    const double start_us = (costs.launch + costs.kernel_set_up) /
                            static_cast<double>(ascend::find_chip(row.at("chip"))->clock_mhz);
    gains.push_back(number_of(tuning.record(), "gain"));
    headrooms.push_back(us / (floor_us > 0 ? floor_us : us));
    headrooms_after_start.push_back(us / (floor_us + start_us));
    std::printf("%-24s %-24s %-4s %-20s %9.1f us  gain %5.2f of %5.2f  %4.1f s  %s %s\n",
                row.at("a").c_str(), row.at("b").c_str(), row.at("dtype").c_str(),
                row.at("strategy").c_str(), us, gains.back(), headrooms_after_start.back(),
                seconds.back(), name(tuning.best().strategy()).data(),
                text_of(tuning.best().record(), "set").c_str());
  }

  for (const auto& [label, values] : {std::pair("predicted gain", gains),
                                      {"roofline's headroom", headrooms},
                                      {"the same, with the launch", headrooms_after_start},
                                      {"seconds of search", seconds}}) {
    double logs = 0;
    for (const double value : values) logs += std::log(value);
    std::printf("%-26s geometric mean %.3f, median %.3f, largest %.2f\n", label,
                std::exp(logs / kSampleSize), median(values), std::ranges::max(values));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "tune_sample: %s\n", error.what());
  return 1;
}
