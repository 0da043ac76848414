// One core's pipes over time, as lanes of boxes.
#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>

#include "report/common.hpp"
#include "report/launches.hpp"
#include "report/svg.hpp"

namespace batchmm::report {
namespace {

using namespace ascend::model;  // NOLINT(google-build-using-namespace)

constexpr double kLabelWidth = 130;
constexpr double kPlotWidth = 860;
constexpr double kLaneHeight = 22;
// Narrower boxes would be all outline, so neighbours are joined until they reach this.
constexpr double kLeastBoxWidth = 3;
constexpr std::array<const char*, kPipeCount> kFills{"#8d99a6", "#2f7ed8", "#49b3a5", "#e8793a",
                                                     "#8e63c7", "#d9a520", "#c4527f"};

// A pipe, and for loads the buffer that they read, in the order in which data flows.
using Lane = std::pair<Pipe, std::string>;
using Lanes = std::map<Lane, std::vector<Span>>;

class Picture {
 public:
  explicit Picture(double longest_us) : longest_us_(longest_us) {}

  void add(const NamedLaunches& row) {
    Lanes lanes;
    std::string cores;
    double origin_us = 0;
    for (const LaunchReport& launch : row.launches) {
      const CoreReport& core = busiest_core(launch);
      cores += concat(cores.empty() ? "" : ", then ", core.is_cube ? "cube" : "vector", " core ",
                      core.index, core.spans_cut ? " (cut short)" : "");
      for (Span span : core.spans) {
        span.start_us += origin_us;
        span.end_us += origin_us;
        lanes[{span.pipe, span.pipe == Pipe::mte2 ? span.buffer : ""}].push_back(span);
      }
      origin_us += launch.kernel_us;
    }
    svg_.text({0, y_ + 8},
              concat(row.name, ": a predicted ", std::fixed, std::setprecision(2), origin_us,
                     " us; ", cores),
              15);
    y_ += kLaneHeight + 4;
    for (const auto& [lane, spans] : lanes) add_lane(lane, spans, origin_us);
    y_ += kLaneHeight / 2;
  }

  std::string finish() {
    const double decade = std::pow(10, std::floor(std::log10(longest_us_ / 4)));
    const double leading = longest_us_ / 4 / decade;
    const double step = decade * (leading >= 5 ? 5 : leading >= 2 ? 2 : 1);
    for (int tick = 0; tick * step <= longest_us_; ++tick) {
      svg_.box({x(tick * step) - 1, y_ - 8}, 2, 8, "#123");
      svg_.text({x(tick * step), y_ + 10}, concat(tick * step), 12, Svg::Anchor::middle);
    }
    svg_.text({kLabelWidth - 16, y_ + 10}, "predicted us", 12, Svg::Anchor::end);
    return svg_.finish();
  }

 private:
  [[nodiscard]] double x(double us) const { return kLabelWidth + us / longest_us_ * kPlotWidth; }

  void add_lane(const Lane& lane, const std::vector<Span>& spans, double end_us) {
    const int pipe = static_cast<int>(lane.first);
    svg_.text({kLabelWidth - 8, y_ + kLaneHeight / 2},
              concat(kPipeNames[pipe], lane.second.empty() ? "" : " ", lane.second), 13,
              Svg::Anchor::end);
    svg_.box({x(0), y_}, x(end_us) - x(0), kLaneHeight, "#f1f3f5");
    for (auto first = spans.begin(); first != spans.end();) {
      auto last = first;
      const auto joins_next = [&] {
        return last + 1 != spans.end() && x(last->end_us) - x(first->start_us) < kLeastBoxWidth &&
               x((last + 1)->start_us) - x(last->end_us) < kLeastBoxWidth;
      };
      while (joins_next()) ++last;
      svg_.box({x(first->start_us), y_},
               std::max(x(last->end_us) - x(first->start_us), kLeastBoxWidth / 2), kLaneHeight,
               kFills[pipe],
               concat(first->call, last != first ? concat(" and ", last - first, " more") : "",
                      ": ", first->start_us, " to ", last->end_us, " us"));
      first = last + 1;
    }
    y_ += kLaneHeight + 2;
  }

  const double longest_us_;
  Svg svg_;
  double y_ = 0;
};

}  // namespace

std::string svg(std::span<const NamedLaunches> rows) {
  double longest_us = 1;
  for (const NamedLaunches& row : rows) {
    double total = 0;
    for (const LaunchReport& launch : row.launches) total += launch.kernel_us;
    longest_us = std::max(longest_us, total);
  }
  Picture picture(longest_us);
  for (const NamedLaunches& row : rows) picture.add(row);
  return picture.finish();
}

}  // namespace batchmm::report
