// Checking and planning a small product take longer than doing it, and programs repeat their
// shapes. So each thread keeps the plans of its last few one-off calls on the CPU, and on GPUs.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "problem/problem.hpp"

namespace batchmm {

/// All that a plan is made from.
struct PlanKey {
  /// `hardware` and `mode` stand for what only one target asks.
  PlanKey(const Layout& a, const Layout& b, const Layout& c, const Options& options, int hardware,
          int mode);
  bool operator==(const PlanKey&) const = default;

  std::uint64_t hash = 0;  ///< Compared first.
  SmallVector<std::int64_t, 8 + kOperandCount * (1 + 2 * kMaxRank)> numbers;
};

template <class TargetPlan>
class RecentPlans {
 public:
  struct Entry {
    PlanKey key;
    Problem problem;
    TargetPlan plan;
  };

  /// Null if there is none. An entry lives until the next call of keep().
  const Entry* find(const PlanKey& key) {
    const auto found =
        std::ranges::find_if(entries_, [&](auto& entry) { return entry->key == key; });
    if (found == entries_.end()) return nullptr;
    std::rotate(entries_.begin(), found, found + 1);
    return entries_.front().get();
  }

  void keep(const PlanKey& key, const Problem& problem, const TargetPlan& plan) {
    if (entries_.size() < kMaxEntries) {
      entries_.push_back(std::make_unique<Entry>(Entry{key, problem, plan}));
    } else {
      Entry& oldest = *entries_.back();
      oldest.key = key;
      oldest.problem = problem;
      oldest.plan = plan;
    }
    std::rotate(entries_.begin(), entries_.end() - 1, entries_.end());
  }

 private:
  // The products of a transformer's layer, forward and backward.
  static constexpr std::size_t kMaxEntries = 24;

  std::vector<std::unique_ptr<Entry>> entries_;  ///< The last one used comes first.
};

}  // namespace batchmm
