// How register tiles of a few shapes cover one block of C.
#pragma once

#include <array>
#include <cstdint>

#include "cpu/kernels/kernel_set.hpp"
#include "cpu/plan.hpp"

namespace batchmm::cpu {

/// Things cut into pieces of two sizes, the larger first.
struct Split {
  struct Kind {
    std::int64_t first, pieces, size;

    [[nodiscard]] std::int64_t end() const { return first + pieces * size; }
  };

  /// The sizes differ by one.
  static Split evenly(std::int64_t count, std::int64_t pieces) {
    const std::int64_t size = ceil_div(count, pieces);
    const std::int64_t larger = count - pieces * (size - 1);
    return {{{{0, larger, size}, {larger * size, pieces - larger, size - 1}}}};
  }
  /// Pieces of exactly `size`, and then what is left.
  static Split whole_first(std::int64_t count, std::int64_t size) {
    const std::int64_t left = count % size;
    return {{{{0, count / size, size}, {count - left, left > 0 ? 1 : 0, left}}}};
  }

  std::array<Kind, 2> kinds;
};

class TileCover {
 public:
  void cut(const Plan& plan, const KernelSet& kernels, std::int64_t rows, std::int64_t columns);
  /// Runs every tile of some of the matrices.
  void run(Sweep& sweep, const Range& matrices) const;

  /// In vectors.
  [[nodiscard]] const Split& strips() const { return strips_; }
  [[nodiscard]] std::int64_t tiles() const { return tiles_; }

 private:
  /// Tiles of one shape.
  struct Call {
    TileKernel kernel;
    TileRange range;
    std::int64_t packed_row;  ///< The step along K in these strips, or 0 if B is not in strips.
  };
  /// The calls for strips of one width.
  struct Band {
    SmallVector<Call, 2> calls;
    std::int64_t columns_at_once;
  };

  Split strips_;
  std::int64_t tiles_;
  SmallVector<Band, 3> bands_;  ///< Two widths, and a last strip that folds.
};

}  // namespace batchmm::cpu
