// Looks for a faster plan than CANN's: ranks many in closed form, and simulates the best few.
#pragma once

#include "ascend/run/on_model.hpp"

namespace batchmm::ascend {

struct TimedPlan {
  [[nodiscard]] double us() const { return kernel_us(timeline); }

  Plan plan;
  Timeline timeline;
};

/// Simulates plans until their effort is used up.
class Simulator {
 public:
  explicit Simulator(double effort) : effort_left_(effort) {}

  [[nodiscard]] bool affords(const Plan& plan) const;
  /// Whatever is spent, leaves room for one plan that takes about as much effort as this one.
  void allow_one_like(const Plan& plan);
  void stop() { effort_left_ = 0; }
  TimedPlan time(const Problem& problem, const Plan& plan);

  int simulated = 0;

 private:
  double effort_left_;
};

struct Search {
  /// A forced strategy and the overrides of `start` stay.
  Search(const Problem& problem, const Plan& start);

  TimedPlan given, best;
  int ranked = 0;
  int simulated = 0;
};

}  // namespace batchmm::ascend
