#include "driver/duels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "cases/geometric_mean.hpp"
#include "driver/report.hpp"

namespace batchmm::bench {
namespace {

/// What an interface may add to a call: the larger of the two.
struct Allowance {
  double microseconds;
  double percent;
};

struct Duel {
  std::string_view subject;
  std::string_view rival;
  std::optional<Allowance> allowance = std::nullopt;
};

constexpr Allowance kWrapper{2, 3};
constexpr Allowance kOverride{3, 5};
constexpr Allowance kPlanning{0.2, 3};

constexpr Duel kDuels[] = {{"python", "numpy"},
                           {"python", "torch"},
                           {"tensors", "torch"},
                           {"torch-enabled", "numpy"},
                           {"torch-enabled", "torch", kOverride},
                           {"python", "oneoff", kWrapper},
                           {"tensors", "oneoff", kWrapper},
                           {"einsum", "python", kWrapper},
                           {"baddbmm", "python", kWrapper},
                           {"packed", "oneoff"},
                           {"c", "c-plan", kPlanning},
                           {"aclnn", "oneoff", kOverride}};

std::optional<Series> series_named(const std::vector<Contender>& roster, std::string_view name) {
  const auto found = std::ranges::find(roster, name, &Contender::name);
  if (found == roster.end()) return std::nullopt;
  return Series{found->name, {static_cast<std::size_t>(found - roster.begin())}};
}

void print_mean(const Ratio& ratio, const std::vector<Result>& results) {
  std::vector<double> values;
  for (const Result& result : results) {
    const auto value = ratio.of(result);
    if (value && result.entry.problem.dtype != DType::f16) values.push_back(*value);
  }
  const auto mean = cases::geometric_mean(values);
  fmt::print("{:24} {:>5} over {} cases\n", ratio.name, mean ? fmt::format("{:.2f}", *mean) : "-",
             values.size());
}

void print_excesses(const Series& subject, const Series& rival, const Allowance& allowance,
                    const std::vector<Result>& results) {
  std::string lines;
  for (const Result& result : results) {
    const auto own = subject.seconds(result);
    const auto other = rival.seconds(result);
    if (!own || !other) continue;
    const double microseconds = (*own - *other) * 1e6;
    const double percent = (*own / *other - 1) * 100;
    if (microseconds <= allowance.microseconds || percent <= allowance.percent) continue;
    lines += fmt::format("    {:36} +{:.1f} us, +{:.0f}%\n", label_of(result.entry.problem),
                         microseconds, percent);
  }
  fmt::print("  cases where {} is slower by over both {} us and {}%, f16 included: {}\n{}",
             subject.name, allowance.microseconds, allowance.percent,
             std::ranges::count(lines, '\n'), lines);
}

}  // namespace

void print_duels(const std::vector<Contender>& roster, const std::vector<Result>& results) {
  std::string_view title = "\nOne's time over another's: geometric means without f16\n";
  for (const Duel& duel : kDuels) {
    const auto subject = series_named(roster, duel.subject);
    const auto rival = series_named(roster, duel.rival);
    if (!subject || !rival) continue;
    fmt::print("{}", std::exchange(title, ""));
    print_mean({fmt::format("{} / {}", duel.rival, duel.subject), *rival, *subject}, results);
    if (duel.allowance) print_excesses(*subject, *rival, *duel.allowance, results);
  }
}

}  // namespace batchmm::bench
