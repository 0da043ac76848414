#include "ascend/tune/search.hpp"

#include <algorithm>

#include "ascend/kernel_params.hpp"
#include "ascend/rules/retile.hpp"
#include "ascend/run/estimate.hpp"
#include "ascend/tune/candidates.hpp"

namespace batchmm::ascend {
namespace {

// About two seconds on one desktop core.
constexpr double kSearchEffort = 6e7;
// Of each strategy, so that an error of the closed form cannot hide one.
constexpr std::size_t kRefinedPerStrategy = 12;
constexpr std::size_t kSimulatedPerStrategy = 4;
// Plans ranked further than this behind the best are not worth simulating.
constexpr double kContenderMargin = 1.5;
constexpr int kMostSteps = 3;
// A change must gain this much, or it is noise that only lengthens the list of settings.
constexpr double kLeastGain = 1.01;
// A smaller lead in closed form may be its error.
constexpr double kClearLead = 1.1;

struct Ranked {
  Plan plan;
  double us;
};

void keep_best(std::vector<Ranked>& plans, std::size_t count) {
  std::ranges::stable_sort(plans, {}, &Ranked::us);
  const auto ties = std::ranges::unique(plans, {}, &Ranked::us);
  plans.erase(ties.begin(), ties.end());
  if (plans.size() > count)
    plans.erase(plans.begin() + static_cast<std::ptrdiff_t>(count), plans.end());
}

bool is_same(const Plan& plan, const Plan& other) {
  return plan.tiling == other.tiling && plan.operation.m == other.operation.m;
}

class Searcher {
 public:
  Searcher(const Problem& problem, Search& search)
      : problem_(problem), search_(search), given_(search.given.plan) {}

  void run() {
    search_.best = search_.given = simulator_.time(problem_, given_);
    std::vector<Ranked> usual;
    std::vector<Ranked> contenders;
    std::vector<Overrides> starts(given_.operation.foldable_batches() > 1 ? 2 : 1);
    if (starts.size() > 1) starts.back().fold_batch = 1;
    for (const Overrides& start : starts) {
      for (int index = 0; index < kStrategyCount; ++index) {
        if (!is_open(Strategy(index), start)) continue;
        const std::vector<Ranked> best = best_tilings(Strategy(index), start);
        if (!best.empty()) rank(Strategy(index), start, usual);
        contenders.insert(contenders.end(), best.begin(), best.end());
      }
    }
    // A strategy's usual tiling goes first, so that an odd one has to beat it.
    keep_best(usual, kSimulatedPerStrategy);
    keep_best(contenders, contenders.size());
    contenders.insert(contenders.begin(), usual.begin(), usual.end());
    for (const Ranked& contender : contenders) {
      if (contender.us < kContenderMargin * search_.best.us()) try_plan(contender.plan);
    }
    if (simulator_.simulated == 1) try_the_most_promising(contenders);
    for (int step = 0; step < kMostSteps && improve_best();) ++step;
    drop_idle_settings();
    search_.simulated = simulator_.simulated;
  }

 private:
  // base and iter_batch share the kernels of asw_basic and iter_batch_basic, so they add nothing
  // where those can run.
  [[nodiscard]] bool is_open(Strategy strategy, const Overrides& start) const {
    if (given_.choice.forced) return strategy == given_.choice.strategy;
    if (strategy == Strategy::base) return !make(Strategy::asw_basic, start);
    return strategy != Strategy::iter_batch;
  }

  // Where the given plan sums long fp32 products in pieces, so must any other.
  [[nodiscard]] bool sums_as_accurately(const Plan& plan) const {
    return !given_.uses_cube() || !plan.uses_cube() ||
           2 * sum_length(given_) > given_.operation.k || sum_length(plan) <= sum_length(given_);
  }

  [[nodiscard]] std::optional<Plan> make(Strategy strategy, Overrides overrides) const {
    overrides.take(given_.overrides);
    try {
      Plan plan(problem_, given_.operation.options, given_.chip, strategy, overrides);
      // A strategy's usual tiling may have no form that fits a small chip.
      if (overrides.empty()) static_cast<void>(runnable(plan));
      return sums_as_accurately(plan) ? std::optional(std::move(plan)) : std::nullopt;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  void rank(Strategy strategy, const Overrides& overrides, std::vector<Ranked>& ranked) {
    const std::optional<Plan> plan = make(strategy, overrides);
    if (!plan) return;
    ++search_.ranked;
    ranked.push_back({*plan, estimate(runnable(*plan)).us});
    if (ranked.size() > 16 * kRefinedPerStrategy) keep_best(ranked, kRefinedPerStrategy);
    const std::optional<Overrides> split = with_split_tail(*plan);
    if (split && !overrides.tail_split_m && !overrides.tail_split_n) rank(strategy, *split, ranked);
  }

  std::vector<Ranked> best_tilings(Strategy strategy, const Overrides& start) {
    std::vector<Ranked> ranked;
    rank(strategy, start, ranked);
    if (ranked.empty()) return {};
    const bool unaligned =
        given_.operation.n * given_.operation.output_element_bytes % kRowBytes != 0;
    for (Overrides overrides : grid(ranked.front().plan)) {
      rank(strategy, overrides, ranked);
      if (!unaligned) continue;
      overrides.fixpipe = static_cast<std::int64_t>(Fixpipe::two_vector_cores);
      rank(strategy, overrides, ranked);
    }
    keep_best(ranked, kRefinedPerStrategy);
    // Each keeps only its best neighbour, or one block's would crowd out the other blocks.
    for (Ranked& seed : ranked) {
      std::vector near{seed};
      for (const Overrides& overrides : neighbours(seed.plan)) rank(strategy, overrides, near);
      keep_best(near, 1);
      seed = near.front();
    }
    keep_best(ranked, kSimulatedPerStrategy);
    return ranked;
  }

  bool try_plan(const Plan& plan) {
    if (!simulator_.affords(plan) ||
        std::ranges::any_of(tried_, [&](const Plan& other) { return is_same(plan, other); }))
      return false;
    tried_.push_back(plan);
    TimedPlan timed = simulator_.time(problem_, plan);
    if (timed.us() * kLeastGain > search_.best.us()) return false;
    search_.best = std::move(timed);
    return true;
  }

  // For a product so large that the given plan alone has used up the effort. The closed form cannot
  // tell near rivals apart, so the earliest of them goes.
  void try_the_most_promising(const std::vector<Ranked>& contenders) {
    if (contenders.empty()) return;
    const double least_us = std::ranges::min_element(contenders, {}, &Ranked::us)->us;
    if (least_us * kClearLead > estimate(runnable(given_)).us) return;
    simulator_.allow_one_like(given_);
    for (const Ranked& contender : contenders) {
      if (simulator_.simulated == 1 && contender.us <= least_us * kClearLead)
        try_plan(contender.plan);
    }
    simulator_.stop();
  }

  bool improve_best() {
    const Plan centre = search_.best.plan;
    bool improved = false;
    for (const Overrides& overrides : neighbours(centre)) {
      if (const std::optional<Plan> plan = make(centre.choice.strategy, overrides))
        improved |= try_plan(*plan);
    }
    return improved;
  }

  // Those without which the tiling is the same.
  void drop_idle_settings() {
    Plan& best = search_.best.plan;
    for (const Field& field : best.overrides.record()) {
      Record others = best.overrides.record();
      std::erase_if(others, [&](const Field& other) { return other.name == field.name; });
      const std::optional<Plan> shorter = make(best.choice.strategy, Overrides(others));
      if (best.choice.forced && shorter && is_same(*shorter, best)) best = *shorter;
    }
  }

  const Problem& problem_;
  Search& search_;
  const Plan& given_;
  Simulator simulator_{kSearchEffort};
  std::vector<Plan> tried_{given_};
};

}  // namespace

bool Simulator::affords(const Plan& plan) const {
  return estimate(runnable(plan)).effort <= effort_left_;
}

void Simulator::allow_one_like(const Plan& plan) {
  constexpr double kLeeway = 1.5;
  effort_left_ = std::min(kLeeway * estimate(runnable(plan)).effort, kMostEffort);
}

TimedPlan Simulator::time(const Problem& problem, const Plan& plan) {
  effort_left_ -= estimate(runnable(plan)).effort;
  ++simulated;
  return {plan, simulate(problem, plan)};
}

Search::Search(const Problem& problem, const Plan& start) : given{start, {}}, best{start, {}} {
  Searcher(problem, *this).run();
}

}  // namespace batchmm::ascend
