// Index arithmetic for dealing out work. Free of the standard library, so device code can share it.
#pragma once

#include <cstdint>

// A compiler for a device defines this as what makes a function callable on both sides.
#ifndef BATCHMM_HOST_DEVICE
#define BATCHMM_HOST_DEVICE
#endif

namespace batchmm {

BATCHMM_HOST_DEVICE constexpr std::int64_t lesser(std::int64_t x, std::int64_t y) {
  return x < y ? x : y;
}

BATCHMM_HOST_DEVICE constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

BATCHMM_HOST_DEVICE constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

BATCHMM_HOST_DEVICE constexpr std::int64_t round_down(std::int64_t value, std::int64_t multiple) {
  return value / multiple * multiple;
}

struct Range {
  std::int64_t begin, end;

  [[nodiscard]] BATCHMM_HOST_DEVICE constexpr std::int64_t size() const { return end - begin; }
  /// Up to `length` items from `first` on; none if that is past the end.
  [[nodiscard]] BATCHMM_HOST_DEVICE constexpr Range part(std::int64_t first,
                                                         std::int64_t length) const {
    return {lesser(first, end), lesser(first + length, end)};
  }
};

/// Part `part` of `count` items cut into `parts` runs whose lengths differ by at most one.
BATCHMM_HOST_DEVICE constexpr Range even_share(std::int64_t count, std::int64_t parts,
                                               std::int64_t part) {
  const std::int64_t length = count / parts;
  const std::int64_t longer = count % parts;
  const std::int64_t begin = part * length + lesser(part, longer);
  return {begin, begin + length + (part < longer ? 1 : 0)};
}

struct TilePosition {
  std::int64_t row, column;
};

/// A run of `window` rows of tiles. The last band also takes the rows that are left over.
struct Band {
  BATCHMM_HOST_DEVICE constexpr Band(std::int64_t row, std::int64_t rows, std::int64_t window) {
    const std::int64_t last = rows < window ? 0 : rows / window - 1;
    const std::int64_t number = lesser(row / window, last);
    first_row = number * window;
    height = number == last ? rows - first_row : window;
    backward = number % 2 != 0;
  }

  std::int64_t first_row = 0;
  std::int64_t height = 0;
  bool backward = false;
};

/// The sliding window: tiles go down a band before moving one column on, and each band sweeps back
/// the way the last one came. Tiles that are close in this order share rows of A and columns of B,
/// so cores that work side by side find them in the shared cache.
BATCHMM_HOST_DEVICE constexpr TilePosition window_order(std::int64_t index, std::int64_t rows,
                                                        std::int64_t columns, std::int64_t window) {
  const Band band(index / columns, rows, window);
  const std::int64_t within = index - band.first_row * columns;
  const std::int64_t column = within / band.height;
  return {band.first_row + within % band.height, band.backward ? columns - 1 - column : column};
}

/// The inverse of window_order().
BATCHMM_HOST_DEVICE constexpr std::int64_t window_index(const TilePosition& tile, std::int64_t rows,
                                                        std::int64_t columns, std::int64_t window) {
  const Band band(tile.row, rows, window);
  const std::int64_t column = band.backward ? columns - 1 - tile.column : tile.column;
  return band.first_row * columns + column * band.height + tile.row - band.first_row;
}

/// Calls `visit(axis, position)` for the position that flat `index` has on each of the nested
/// `axes`, innermost first.
template <class Axes, class Visit>
BATCHMM_HOST_DEVICE constexpr void unravel(const Axes& axes, std::int64_t index, Visit visit) {
  for (int i = axes.size() - 1; i > 0; --i) {
    visit(axes[i], index % axes[i].extent);
    index /= axes[i].extent;
  }
  visit(axes[0], index);
}

}  // namespace batchmm
