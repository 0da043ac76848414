// Fits the device model's unpublished constants to published timings, and prints them for
// src/ascend/model/costs.hpp. Rows whose name or source contains an argument are left out of the
// fit, so that their errors show how well it carries over.
#include <cstdio>

#include "calibration/published.hpp"

namespace batchmm::test {
namespace {

using ascend::model::Costs;

struct Constant {
  const char* name;
  double Costs::*value;
};

constexpr auto kConstants = std::to_array<Constant>({
    {"launch", &Costs::launch},
    {"kernel_set_up", &Costs::kernel_set_up},
    {"issue", &Costs::issue},
    {"l2_latency", &Costs::l2_latency},
    {"memory_latency", &Costs::memory_latency},
    {"row", &Costs::row},
    {"write_latency", &Costs::write_latency},
    {"fixpipe_rate", &Costs::fixpipe_rate},
    {"split_write", &Costs::split_write},
    {"first_launch", &Costs::first_launch},
    {"page_walk", &Costs::page_walk},
});

// The pipes' times tell constants apart that the kernel's time alone could trade against each
// other.
constexpr std::array kWeights{std::pair("kernel_us", 1.0), std::pair("mte2_us", 0.2),
                              std::pair("fixpipe_us", 0.2), std::pair("scalar_us", 0.1)};
// Errors below this count as squares, and larger ones only in proportion, as some rows are far out.
constexpr double kSmallError = 0.03;
// Longer kernels use Huawei's matmul library, whose own scalar work is no part of the chip.
constexpr double kLongestWithOwnScalarUs = 100;

double loss(const std::vector<Published>& rows, const Costs& costs) {
  std::vector<double> losses(rows.size());
#pragma omp parallel for schedule(dynamic)
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Record predicted = rows[i].predict(costs);
    for (const auto& [field, weight] : kWeights) {
      const std::optional<double> measured = rows[i].measured(field);
      if (!measured ||
          (field == std::string_view("scalar_us") && *measured > kLongestWithOwnScalarUs))
        continue;
      losses[i] +=
          weight * std::hypot(std::log(number_of(predicted, field) / *measured), kSmallError);
    }
  }
  double sum = 0;
  for (const double each : losses) sum += each;
  return sum;
}

// One constant at a time, in ever smaller steps.
Costs fit(const std::vector<Published>& rows) {
  constexpr double kLeastGain = 0.005;
  Costs best;
  double least = loss(rows, best);
  for (const double step : {1.5, 1.2, 1.2, 1.07, 1.07}) {
    for (const Constant& constant : kConstants) {
      for (const double factor : {step, 1 / step}) {
        bool moved = false;
        for (Costs trial = best;; moved = true, best = trial) {
          trial.*constant.value *= factor;
          const double found = loss(rows, trial);
          if (found > least - kLeastGain) break;
          least = found;
        }
        if (moved) break;
      }
    }
    std::fprintf(stderr, "loss %.3f after steps of %g\n", least, step);
  }
  return best;
}

}  // namespace
}  // namespace batchmm::test

int main(int argc, char** argv) try {
  using namespace batchmm::test;
  const std::vector<std::string> left_out(argv + 1, argv + argc);
  const auto is_left_out = [&](const Published& timing) {
    return std::ranges::any_of(left_out, [&](const std::string& part) {
      return (timing.row.at("name") + ' ' + timing.row.at("source")).find(part) !=
             std::string::npos;
    });
  };
  std::vector<Published> rows = published_timings();
  std::erase_if(rows, is_left_out);
  const Costs costs = fit(rows);
  for (const Constant& constant : kConstants)
    std::printf("%s = %.3g\n", constant.name, costs.*constant.value);
  for (const Published& timing : published_timings()) {
    const batchmm::Record predicted = timing.predict(costs);
    std::printf("%-27s%-11s%s", timing.row.at("name").c_str(), timing.row.at("a").c_str(),
                is_left_out(timing) ? "left out" : "fitted  ");
    for (const char* field :
         {"kernel_us", "mac_us", "scalar_us", "mte1_us", "mte2_us", "fixpipe_us"}) {
      if (const std::optional<double> measured = timing.measured(field))
        std::printf("  %s %+4.0f%%", field, 100 * (number_of(predicted, field) / *measured - 1));
    }
    std::printf("\n");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "calibrate: %s\n", error.what());
  return 1;
}
