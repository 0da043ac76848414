#include "contenders/heat.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "cases/check.hpp"

namespace batchmm::bench {
namespace {

// Long enough that reading the clock costs under 0.1%, short enough to fit between interruptions.
constexpr double kSampleSeconds = 1e-4;
// The first sample follows another process's turn, so its caches are cold.
constexpr std::size_t kLeastSamples = 3;
// Of a turn's time, for each way's trial. Every turn tries all ways, so that one spell of noise
// cannot rule out the best.
constexpr double kTrialShare = 0.2;

double seconds_of(const Way& way, std::int64_t calls) {
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t call = 0; call < calls; ++call) way.run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The lower quartile: noise only ever adds time, but the minimum would reward a lucky sample.
double seconds_per_call(const Way& way, double budget) {
  std::vector<double> samples;
  std::int64_t calls = 1;
  for (double spent = 0; spent < budget || samples.size() < kLeastSamples;) {
    const double took = seconds_of(way, calls);
    spent += took;
    if (took < kSampleSeconds) {
      calls *= 2;
    } else {
      samples.push_back(took / static_cast<double>(calls));
    }
  }
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 4];
}

}  // namespace

Heat::Heat(const cases::Case& problem, std::string_view variant) : operands_(problem) {
  try {
    for (Way& way : contender_ways(operands_, variant)) candidates_.push_back({std::move(way)});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unsupported) throw;
    refusal_.detail = error.what();
  }
}

Timing Heat::take_turn(double seconds) {
  if (candidates_.size() > 1) {
    for (Candidate& each : candidates_) {
      each.trial_seconds = seconds_per_call(each.way, seconds * kTrialShare);
    }
  }
  while (!candidates_.empty()) {
    const auto fastest = std::ranges::min_element(candidates_, {}, &Candidate::trial_seconds);
    if (std::exchange(fastest->checked, true) || passes_check(fastest->way)) {
      return {Status::timed, seconds_per_call(fastest->way, seconds), fastest->way.name};
    }
    candidates_.erase(fastest);
  }
  return refusal_;
}

bool Heat::passes_check(const Way& way) {
  if (!way.writes_product) return true;
  operands_.c.fill_nan();
  way.run();
  const cases::Check check = cases::check_result(operands_.a.view(), operands_.b.view(),
                                                 operands_.c.view(), operands_.options);
  if (!check.passed()) refusal_ = {Status::wrong, 0, way.name + ": " + check.failure};
  return check.passed();
}

}  // namespace batchmm::bench
