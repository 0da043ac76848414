#include "driver/results.hpp"

#include <algorithm>
#include <cmath>

namespace batchmm::bench {

std::optional<double> Series::seconds(const Result& result) const {
  std::vector<double> times;
  for (const std::size_t place : contenders) {
    const Timing& timing = result.timings[place];
    if (timing.status == Status::timed) times.push_back(timing.seconds);
  }
  if (times.empty()) return std::nullopt;
  return slowest ? std::ranges::max(times) : std::ranges::min(times);
}

std::optional<double> Ratio::of(const Result& result) const {
  const auto above = top.seconds(result);
  const auto below = bottom.seconds(result);
  if (!above || !below) return std::nullopt;
  return *above / *below * (percent ? 100 : 1);
}

Comparison::Comparison(const std::vector<Contender>& roster) {
  Series best_peer{"best peer", {}};
  Series limit{"limit", {}, /*slowest=*/true};
  std::vector<Series> rivals;
  for (std::size_t place = 0; place < roster.size(); ++place) {
    const Role role = roster[place].role;
    const Series alone{roster[place].name, {place}};
    if (role == Role::limit) {
      limit.contenders.push_back(place);
    } else if (role == Role::batchmm && !baseline) {
      baseline = alone;
      batchmm = place;
    } else {
      rivals.push_back(alone);
    }
    if (role == Role::peer) best_peer.contenders.push_back(place);
  }
  if (best_peer.contenders.size() > 1) rivals.push_back(best_peer);

  const bool has_limit = !limit.contenders.empty();
  if (!baseline && has_limit) baseline = limit;
  if (!baseline) return;
  for (const Series& rival : rivals) ratios.push_back({rival.name, rival, *baseline});
  if (batchmm && has_limit) ratios.push_back({"% of limit", limit, *baseline, /*percent=*/true});
}

}  // namespace batchmm::bench
