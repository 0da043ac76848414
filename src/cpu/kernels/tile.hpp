// The register tile: a few rows of C by a few vectors, each lane one element's running sum.
#pragma once

#include "cpu/kernels/finish.hpp"
#include "cpu/kernels/format.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

/// The current word of each of a tile's rows of A.
template <int Rows>
class RowCursor {
 public:
  RowCursor(const char* first, const Grid& a) : row_step_(a.row), word_step_(a.column) {
    BATCHMM_UNROLL
    for (int i = 0; i < kBases; ++i) bases_[i] = first + i * kRowsPerBase * row_step_;
  }

  const char* operator[](int row) const {
    return bases_[row / kRowsPerBase] + row % kRowsPerBase * row_step_;
  }

  void advance() {
    BATCHMM_UNROLL
    for (int i = 0; i < kBases; ++i) {
      bases_[i] += word_step_;
      // Otherwise the compiler gives each row a pointer of its own, and runs out of registers.
      asm volatile("" : "+r"(bases_[i]));
    }
  }

 private:
  // An address may add an index register once or twice; a fourth row costs another register.
  static constexpr int kRowsPerBase = Rows > 9 ? 4 : 3;
  static constexpr int kBases = (Rows + kRowsPerBase - 1) / kRowsPerBase;

  const char* bases_[kBases];
  std::int64_t row_step_, word_step_;
};

struct TilePlace {
  std::int64_t batch, row, column;
  std::int64_t last_lanes;  ///< In use in the last vector.
};

template <class F, int Rows, int Vectors>
struct Tile {
  using Vector = typename F::Vector;
  using Sums = typename F::Sums;

  Vector sums[Rows][Vectors];

  void start(const Sweep& sweep, const TilePlace& place) {
    if (sweep.resume.data) {
      visit<Sums>(sweep.resume, place,
                  [](Vector& sum, char* from, auto... mask) { sum = Sums::load(from, mask...); });
    } else {
      for_each([](Vector& sum) { sum = Vector{}; });
    }
  }

  /// Adds one word of every row of A times `b`, and moves on to the next word.
  template <bool HalfWord = false>
  void step(RowCursor<Rows>& a, const Vector (&b)[Vectors]) {
    BATCHMM_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const Vector word = HalfWord ? F::broadcast_half_word(a[row]) : F::broadcast_word(a[row]);
      BATCHMM_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[row][v] = F::multiply_add(word, b[v], sums[row][v]);
    }
    a.advance();
  }

  void emit(const Sweep& sweep, const TilePlace& place) {
    if (sweep.carry.data) {
      visit<Sums>(sweep.carry, place,
                  [](Vector& sum, char* from, auto... mask) { sum += Sums::load(from, mask...); });
    }
    for_each([](Vector& sum) { sum = F::positive_zero(sum); });
    if (F::kNarrow && sweep.out.narrow) return store<F>(sweep.out.grid, place);

    alignas(kUnit.bytes) char spill[sizeof sums];
    const Grid spilled{spill, 0, sizeof sums[0], sizeof(typename F::Sum)};
    const bool direct = sweep.out.grid.data != nullptr;
    store<Sums>(direct ? sweep.out.grid : spilled,
                direct ? place : TilePlace{0, 0, 0, place.last_lanes});
    if (!direct) {
      finish_tile<F>(*sweep.epilogue, place.batch, place.row, place.column, spilled,
                     {1, Rows, (Vectors - 1) * F::kLanes + place.last_lanes});
    }
  }

 private:
  void for_each(auto function) {
    BATCHMM_UNROLL
    for (int row = 0; row < Rows; ++row) {
      BATCHMM_UNROLL
      for (int v = 0; v < Vectors; ++v) function(sums[row][v]);
    }
  }

  /// Calls `function(sum, address)` for each vector, with a mask too for the last of each row.
  template <class As>
  void visit(const Grid& grid, const TilePlace& place, auto function) {
    constexpr int kStep = F::kLanes * As::kBytes;
    const Mask mask = F::mask(place.last_lanes);
    const std::int64_t row_step = grid.row;
    char* line = at(grid, place.batch, place.row, place.column);
    BATCHMM_UNROLL
    for (int row = 0; row < Rows; ++row) {
      BATCHMM_UNROLL
      for (int v = 0; v < Vectors - 1; ++v) function(sums[row][v], line + v * kStep);
      function(sums[row][Vectors - 1], line + (Vectors - 1) * kStep, mask);
      line += row_step;
    }
  }

  template <class As>
  void store(const Grid& grid, const TilePlace& place) {
    visit<As>(grid, place,
              [](Vector& sum, char* to, auto... mask) { As::store(to, sum, mask...); });
  }
};

/// Calls `function(place)` for each tile of a range, along the rows of C.
template <class F, int Rows>
void for_each_tile(const Sweep& sweep, const TileRange& range, auto function) {
  for (std::int64_t batch = 0; batch < sweep.batches; ++batch) {
    for (std::int64_t tile = 0; tile < range.row_tiles; ++tile) {
      for (std::int64_t strip = 0; strip < range.strips; ++strip) {
        function(TilePlace{batch, range.row + tile * Rows,
                           range.column + strip * range.strip_vectors * F::kLanes,
                           strip + 1 == range.strips ? range.last_lanes : F::kLanes});
      }
    }
  }
}

/// Keeps the busy part of a PrefetchCursor in a register for the length of one tile.
class Prefetcher {
 public:
  explicit Prefetcher(PrefetchCursor& cursor) : cursor_(cursor), at_(cursor.at) {}
  ~Prefetcher() { cursor_.at = at_; }

  template <int Bytes = kCacheLine>
  void step() {
    BATCHMM_UNROLL
    for (int offset = 0; offset < Bytes; offset += kCacheLine) prefetch(at_ + offset);
    at_ += cursor_.step;
    if (at_ >= cursor_.run_end) [[unlikely]] {
      cursor_.run_end += cursor_.run_stride;
      at_ = cursor_.run_end - cursor_.run_bytes;
    }
  }

 private:
  PrefetchCursor& cursor_;
  std::uintptr_t at_;
};

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
