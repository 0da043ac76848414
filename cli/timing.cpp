#include "timing.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

namespace batchmm::cli {
namespace {

// Too short to wait for.
constexpr double kBudgetSeconds = 0.1;
// Beside a run this long, starting threads is small, and repeats would outlast reading the files.
constexpr double kLongRunSeconds = 0.01;
// Quicker runs are timed in groups, so that reading the clock adds under 1%.
constexpr double kShortestSampleSeconds = 10e-6;

double seconds_for(const std::function<void()>& work, std::int64_t runs) {
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t run = 0; run < runs; ++run) work();
  const auto elapsed = std::chrono::steady_clock::now() - start;
  // Never zero, because rates divide by it.
  return std::chrono::duration<double>(std::max(elapsed, decltype(elapsed){1})).count();
}

}  // namespace

Timing measure(const std::function<void()>& work, std::optional<int> repeat) {
  const double first = seconds_for(work, 1);
  if (repeat ? *repeat == 0 : first >= kLongRunSeconds) return {first, 0};

  std::vector<double> samples;
  std::int64_t runs = 0;
  std::int64_t group = 1;
  for (double spent = 0; repeat ? runs < *repeat : spent < kBudgetSeconds;) {
    if (repeat) group = std::min(group, *repeat - runs);
    const double seconds = seconds_for(work, group);
    samples.push_back(seconds / static_cast<double>(group));
    spent += seconds;
    runs += group;
    if (seconds < kShortestSampleSeconds) group *= 2;
  }
  std::sort(samples.begin(), samples.end());
  return {samples[(samples.size() - 1) / 2], runs};
}

}  // namespace batchmm::cli
