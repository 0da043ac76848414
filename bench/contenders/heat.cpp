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

/// Each thread reads its part of something far larger than the last cache.
void empty_caches() {
  static const std::vector<char> flood = [] {
    const Record fields = info();
    const auto last_cache = std::ranges::find(fields, "l3_bytes", &Field::name);
    return std::vector<char>(4 * std::get<std::int64_t>(last_cache->value), 1);
  }();
  const volatile char* bytes = flood.data();
#pragma omp parallel for
  for (std::size_t line = 0; line < flood.size(); line += 64) static_cast<void>(bytes[line]);
}

template <class Function>
double seconds_of(const Function& function, std::int64_t calls = 1) {
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t call = 0; call < calls; ++call) function();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The lower quartile: noise only ever adds time, but the minimum would reward a lucky sample.
double seconds_per_call(const Way& way, double budget, bool cold) {
  std::vector<double> samples;
  std::int64_t calls = 1;
  for (double spent = 0; spent < budget || samples.size() < kLeastSamples;) {
    if (cold) spent += seconds_of(empty_caches);
    const double took = seconds_of(way.run, calls);
    spent += took;
    if (took < kSampleSeconds && !cold) {
      calls *= 2;
    } else {
      samples.push_back(took / static_cast<double>(calls));
    }
  }
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 4];
}

}  // namespace

Heat::Heat(const Entry& entry, std::string_view variant) : operands_(entry) {
  try {
    for (Way& way : contender_ways(operands_, variant)) candidates_.push_back({std::move(way)});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unsupported) throw;
    refusal_.detail = error.what();
  }
}

Timing Heat::take_turn(const Turn& turn) {
  if (candidates_.size() > 1) {
    for (Candidate& each : candidates_) {
      each.trial_seconds = seconds_per_call(each.way, turn.seconds * kTrialShare, turn.cold);
    }
  }
  while (!candidates_.empty()) {
    const auto fastest = std::ranges::min_element(candidates_, {}, &Candidate::trial_seconds);
    if (std::exchange(fastest->checked, true) || passes_check(fastest->way)) {
      return {Status::timed, seconds_per_call(fastest->way, turn.seconds, turn.cold),
              fastest->way.name};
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
