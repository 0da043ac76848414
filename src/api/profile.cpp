// Profiles and searches on the device model.
#include "api/plan_state.hpp"
#include "ascend/run/on_model.hpp"
#include "cpu/runtime/float_mode.hpp"
#include "report/ascend_profile.hpp"

namespace batchmm {

struct Profile::State {
  /// Spans take room and few callers want them, so they come from a second run.
  [[nodiscard]] ascend::Timeline with_spans() const { return simulate(problem, plan, true); }

  Problem problem;
  ascend::Plan plan;
  ascend::Timeline timeline;
};

Profile Plan::profile() const {
  const cpu::FloatMode mode(DType::f32);
  const ascend::Plan& plan = state_->for_ascend("has a profile");
  return Profile(std::make_shared<const Profile::State>(
      Profile::State{state_->problem, plan, simulate(state_->problem, plan)}));
}

Tuning Plan::tune() const {
  const cpu::FloatMode mode(DType::f32);
  const Problem& problem = state_->problem;
  const ascend::Search search(problem, state_->for_ascend("can be tuned"));
  const ascend::StockOptions stock(problem, search.given);
  return {Plan(std::make_shared<const State>(State{problem, search.best.plan})),
          report::explain(search, stock), report::record(search, stock)};
}

double Profile::kernel_us() const { return ascend::kernel_us(state_->timeline); }

std::string Profile::explain() const {
  return report::explain(state_->problem, state_->plan, state_->timeline);
}

Record Profile::record() const { return report::record(state_->plan, state_->timeline); }

std::string Profile::trace() const { return report::trace(state_->with_spans()); }

std::string Profile::svg() const {
  const NamedProfile only{std::string(name(state_->plan.choice.strategy)), *this};
  return svg({&only, 1});
}

std::string Profile::table(std::span<const NamedProfile> profiles) {
  std::vector<report::NamedLaunches> rows;
  for (const auto& [name, profile] : profiles) rows.push_back({name, profile.state_->timeline});
  return report::pipe_table(rows);
}

std::string Profile::svg(std::span<const NamedProfile> profiles) {
  std::vector<ascend::Timeline> timelines;
  timelines.reserve(profiles.size());
  std::vector<report::NamedLaunches> rows;
  for (const auto& [name, profile] : profiles)
    rows.push_back({name, timelines.emplace_back(profile.state_->with_spans())});
  return report::svg(rows);
}

}  // namespace batchmm
