// The bytes of one buffer that an instruction touches.
#pragma once

#include <array>
#include <cstdint>

namespace batchmm::ascend::model {

/// Runs of bytes, repeated by three nested loops. No stride is negative.
struct Region {
  struct Loop {
    std::int64_t count = 1;
    std::int64_t stride = 0;
  };

  std::int64_t start = 0;
  std::int64_t run = 0;
  std::array<Loop, 3> loops = {};  ///< Innermost first.

  [[nodiscard]] std::int64_t runs() const {
    return loops[0].count * loops[1].count * loops[2].count;
  }
  [[nodiscard]] std::int64_t bytes() const { return run * runs(); }

  [[nodiscard]] std::int64_t end() const {
    std::int64_t last = start;
    for (const Loop& loop : loops) last += (loop.count - 1) * loop.stride;
    return last + run;
  }

  /// The same bytes, with runs that follow one another joined.
  [[nodiscard]] Region joined() const {
    Region result{start, run};
    int kept = 0;
    for (const Loop& loop : loops) {
      if (loop.count == 1) continue;
      if (kept == 0 && loop.stride == result.run) {
        result.run *= loop.count;
      } else {
        result.loops[kept++] = loop;
      }
    }
    return result;
  }

  [[nodiscard]] std::int64_t start_of(std::int64_t inner, std::int64_t middle,
                                      std::int64_t outer) const {
    return start + inner * loops[0].stride + middle * loops[1].stride + outer * loops[2].stride;
  }

  /// Calls `visit(inner, middle, outer)` with each run's position in the loops.
  template <class Visit>
  void for_each_position(Visit visit) const {
    for (std::int64_t outer = 0; outer < loops[2].count; ++outer) {
      for (std::int64_t middle = 0; middle < loops[1].count; ++middle) {
        for (std::int64_t inner = 0; inner < loops[0].count; ++inner) visit(inner, middle, outer);
      }
    }
  }

  /// Calls `visit(first, end)` for each stretch of bytes.
  template <class Visit>
  void for_each_stretch(Visit visit) const {
    const Region all = joined();
    all.for_each_position([&](auto... position) {
      const std::int64_t first = all.start_of(position...);
      visit(first, first + all.run);
    });
  }
};

}  // namespace batchmm::ascend::model
