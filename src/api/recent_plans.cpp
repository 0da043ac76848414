#include "api/recent_plans.hpp"

#include <algorithm>
#include <bit>

namespace batchmm {
namespace {

// The products of a transformer's layer, forward and backward.
constexpr std::size_t kMaxEntries = 24;

}  // namespace

RecentPlans::Key::Key(const Layout& a, const Layout& b, const Layout& c, const Options& options,
                      int threads, bool b_in_strips) {
  const auto add = [&](const Layout* layout) {
    if (layout == nullptr) return numbers.push_back(-1);
    numbers.push_back(std::int64_t{static_cast<int>(layout->dtype)} << 24 |
                      layout->shape.size() << 16 | layout->strides.size() << 8 |
                      int{layout->stored_transposed});
    numbers.append(layout->shape);
    numbers.append(layout->strides);
  };
  for (const Layout* layout : {&a, &b, &c}) add(layout);
  for (const auto* view : {&options.addend, &options.bias}) add(*view ? &**view : nullptr);
  numbers.append(std::array<std::int64_t, 6>{
      std::bit_cast<std::int64_t>(options.alpha), std::bit_cast<std::int64_t>(options.beta),
      options.sum_batch, threads, b_in_strips,
      options.strategy ? static_cast<int>(*options.strategy) : INT64_MIN});
  for (const std::int64_t number : numbers) hash = std::rotl(hash, 7) + number;
}

const RecentPlans::Entry* RecentPlans::find(const Key& key) {
  const auto found = std::ranges::find_if(entries_, [&](auto& entry) { return entry->key == key; });
  if (found == entries_.end()) return nullptr;
  std::rotate(entries_.begin(), found, found + 1);
  return entries_.front().get();
}

void RecentPlans::keep(const Key& key, const Problem& problem, const cpu::Plan& plan) {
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

}  // namespace batchmm
