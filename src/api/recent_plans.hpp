// Checking and planning a small product take longer than doing it, and programs repeat their
// shapes. So each thread keeps the plans of its last few one-off calls on the CPU.
#pragma once

#include <memory>
#include <vector>

#include "cpu/plan.hpp"

namespace batchmm {

class RecentPlans {
 public:
  /// All that a plan is made from.
  struct Key {
    Key(const Layout& a, const Layout& b, const Layout& c, const Options& options, int threads,
        bool b_in_strips);
    bool operator==(const Key&) const = default;

    std::uint64_t hash = 0;  ///< Compared first.
    SmallVector<std::int64_t, 8 + kOperandCount * (1 + 2 * kMaxRank)> numbers;
  };
  struct Entry {
    Key key;
    Problem problem;
    cpu::Plan plan;
  };

  /// Null if there is none. An entry lives until the next call of keep().
  const Entry* find(const Key& key);
  void keep(const Key& key, const Problem& problem, const cpu::Plan& plan);

 private:
  std::vector<std::unique_ptr<Entry>> entries_;  ///< The last one used comes first.
};

}  // namespace batchmm
