#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace batchmm::ascend::model {

/// An endless array that starts as all T{}. It takes up memory for each run of equal values, and
/// not for each value, so it can describe every byte of a large tensor.
template <class T>
class RunMap {
 public:
  /// Calls `visit(first, end, value)` for runs that cover the range, in order.
  template <class Visit>
  void read(std::int64_t first, std::int64_t end, Visit visit) const {
    for_each_page(first, end, [&](std::int64_t base, int from, int to) {
      const auto page = pages_.find(base);
      if (page == pages_.end()) return visit(base + from, base + to, T{});
      for (auto run = holder(page->second, from); from < to; from = run++->end)
        visit(base + from, base + std::min(run->end, to), run->value);
    });
  }

  /// Gives each of those runs the value of `change(first, value)`.
  template <class Change>
  void update(std::int64_t first, std::int64_t end, Change change) {
    for_each_page(first, end, [&](std::int64_t base, int from, int to) {
      Page& page = pages_.try_emplace(base, 1, Run{kPage, T{}}).first->second;
      const std::ptrdiff_t low = split(page, from);
      const std::ptrdiff_t high = split(page, to);
      for (std::ptrdiff_t i = low; i < high; from = page[i++].end)
        page[i].value = change(base + from, page[i].value);
      join(page, std::max<std::ptrdiff_t>(low - 1, 0), std::min(high + 1, std::ssize(page)));
    });
  }

  /// Calls `visit(value)` for every stored run. It may change the value.
  template <class Visit>
  void for_each_run(Visit visit) {
    for (auto& [base, page] : pages_) {
      for (Run& run : page) visit(run.value);
    }
  }

 private:
  // Bounds the runs that an insertion has to move.
  static constexpr int kPage = 4096;

  struct Run {
    int end;  // Within its page.
    T value;
  };
  using Page = std::vector<Run>;

  template <class Visit>
  static void for_each_page(std::int64_t first, std::int64_t end, Visit visit) {
    while (first < end) {
      const std::int64_t base = first - first % kPage;
      const std::int64_t stop = std::min(end, base + kPage);
      visit(base, static_cast<int>(first - base), static_cast<int>(stop - base));
      first = stop;
    }
  }

  static auto holder(const Page& page, int place) {
    return std::ranges::upper_bound(page, place, {}, &Run::end);
  }

  // Makes a run start at `place`, and returns its index.
  static std::ptrdiff_t split(Page& page, int place) {
    const auto run = holder(page, place);
    const std::ptrdiff_t index = run - page.cbegin();
    if (place == (index == 0 ? 0 : page[index - 1].end)) return index;
    page.insert(run, {place, run->value});
    return index + 1;
  }

  static void join(Page& page, std::ptrdiff_t first, std::ptrdiff_t end) {
    std::ptrdiff_t last = first;
    for (std::ptrdiff_t i = first + 1; i < end; ++i) {
      if (page[i].value != page[last].value) ++last;
      page[last] = page[i];
    }
    page.erase(page.begin() + last + 1, page.begin() + end);
  }

  std::unordered_map<std::int64_t, Page> pages_;  // By their first index.
};

}  // namespace batchmm::ascend::model
