// Index arithmetic for dealing out work. Free of the standard library, so device code can share it.
#pragma once

#include <cstdint>

namespace batchmm {

constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

struct Range {
  std::int64_t begin, end;
};

/// Part `part` of `count` items cut into `parts` runs whose lengths differ by at most one.
constexpr Range even_share(std::int64_t count, std::int64_t parts, std::int64_t part) {
  const std::int64_t length = count / parts;
  const std::int64_t longer = count % parts;
  const std::int64_t begin = part * length + (part < longer ? part : longer);
  return {begin, begin + length + (part < longer ? 1 : 0)};
}

struct TilePosition {
  std::int64_t row, column;
};

/// The sliding window: tiles go down `window` rows before moving one column on, and each window
/// sweeps back the way the last one came. Tiles that are close in this order share rows of A and
/// columns of B, so cores that work side by side find them in the shared cache.
constexpr TilePosition window_order(std::int64_t index, std::int64_t rows, std::int64_t columns,
                                    std::int64_t window) {
  const std::int64_t sweep = index / (window * columns);
  const std::int64_t first_row = sweep * window;
  const std::int64_t height = rows - first_row < window ? rows - first_row : window;
  const std::int64_t within = index - first_row * columns;
  const std::int64_t column = within / height;
  return {first_row + within % height, sweep % 2 == 0 ? column : columns - 1 - column};
}

/// Calls `visit(axis, position)` for the position that flat `index` has on each of the nested
/// `axes`, innermost first.
template <class Axes, class Visit>
constexpr void unravel(const Axes& axes, std::int64_t index, Visit visit) {
  for (int i = axes.size() - 1; i > 0; --i) {
    visit(axes[i], index % axes[i].extent);
    index /= axes[i].extent;
  }
  visit(axes[0], index);
}

}  // namespace batchmm
