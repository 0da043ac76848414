// The register tile: a few rows of C by a few vectors, each lane one element's running sum.
#pragma once

#include "cpu/kernels/finish.hpp"
#include "cpu/kernels/format.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

/// The current word of each of a tile's rows of A.
template <int Rows>
class RowCursor {
 public:
  RowCursor(const char* first, const Grid& a)
      : row_step_(a.row),
        three_rows_(opaque(3 * a.row)),
        word_step_(a.column),
        first_(first),
        second_(first_ + 4 * row_step_),
        third_(first_ + 8 * row_step_),
        fourth_(first_ + 12 * row_step_) {}

  /// One x86 address adds an index register to a base, once or twice.
  const char* operator[](int row) const {
    const char* base = row < 4 ? first_ : row < 8 ? second_ : row < 12 ? third_ : fourth_;
    return base + (row % 4 == 3 ? three_rows_ : row % 4 * row_step_);
  }

  void advance() {
    first_ = opaque(first_ + word_step_);
    if (Rows > 4) second_ = opaque(second_ + word_step_);
    if (Rows > 8) third_ = opaque(third_ + word_step_);
    if (Rows > 12) fourth_ = opaque(fourth_ + word_step_);
  }

 private:
  std::int64_t row_step_, three_rows_, word_step_;
  const char *first_, *second_, *third_, *fourth_;  ///< As an array, GCC leaves them in memory.
};

/// Keeps the busy part of a PrefetchCursor in a register for the length of a kernel.
class Prefetcher {
 public:
  explicit Prefetcher(PrefetchCursor& cursor) : cursor_(cursor), at_(cursor.at) {}
  ~Prefetcher() { cursor_.at = at_; }

  /// For one endless run. Looking for its end would slow a narrow tile by a fifth.
  template <int Vectors>
  void step_straight() {
    prefetch_bytes<Vectors * kUnit.bytes>(at_);
    at_ += cursor_.step;
  }

  void step() {
    step_straight<1>();
    if (at_ >= cursor_.run_end) [[unlikely]] {
      cursor_.run_end += cursor_.run_stride;
      at_ = cursor_.run_end - cursor_.run_bytes;
    }
  }

 private:
  PrefetchCursor& cursor_;
  std::uintptr_t at_;
};

struct TilePlace {
  std::int64_t batch, row, column;
  std::int64_t last_lanes;  ///< In use in the last vector.
};

/// While it sums, `Fold` rows share one last vector, each in its own part of the lanes.
template <class F, int Rows, int Vectors, int Fold = 1>
struct Tile {
  using Vector = typename F::Vector;
  using Sums = typename F::Sums;

  Vector sums[Rows][Vectors];

  void clear() {
    for_each([](Vector& sum) { sum = Vector{}; });
  }

  /// Adds one word of every row of A times `b`, and moves on to the next word.
  template <bool HalfWord = false>
  void step(RowCursor<Rows>& a, const Vector (&words)[Vectors]) {
    Vector b[Vectors];
    BATCHMM_UNROLL
    for (int v = 0; v < Vectors; ++v) b[v] = Rows > 1 ? in_register(words[v]) : words[v];
    const Vector last_b = shuffle<[](int lane) { return lane % kPart; }>(b[kLast]);
    Vector last_a{};
    BATCHMM_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const Vector word = HalfWord ? F::broadcast_half_word(a[row]) : F::broadcast_word(a[row]);
      BATCHMM_UNROLL
      for (int v = 0; v < kLast; ++v) sums[row][v] = F::multiply_add(word, b[v], sums[row][v]);
      if constexpr (Fold > 1) {
        last_a = row % Fold == 0 ? word : keep_first(row % Fold * kPart, last_a, word);
      } else {
        last_a = word;
      }
      if ((row + 1) % Fold != 0 && row + 1 < Rows) continue;
      Vector& shared = sums[row / Fold * Fold][kLast];
      shared = F::multiply_add(last_a, last_b, shared);
    }
    a.advance();
  }

  /// Between passes, sums wait in rows of whole vectors.
  void park(const Grid& parked, const TilePlace& place) {
    visit<Sums>(parked, place, [](Vector& sum, char* to, auto...) { Sums::store(to, sum); });
  }
  void resume(const Grid& parked, const TilePlace& place) {
    visit<Sums>(parked, place, [](Vector& sum, char* from, auto...) { sum = Sums::load(from); });
  }

  /// Stores leave in order, so one that misses the cache holds up all the others.
  void prefetch_output(const Sweep& sweep, const TilePlace& place) const {
    const Grid& out = sweep.out.grid;
    std::uintptr_t line = address(at(out, place.batch, place.row, place.column)) + sweep.c_ahead;
    BATCHMM_UNROLL
    for (int row = 0; row < Rows; ++row, line = opaque(line + out.row))
      prefetch_bytes<Vectors * F::kLanes * F::kBytes>(line);
  }

  void emit(const Sweep& sweep, const TilePlace& place) {
    unfold();
    if (sweep.carry.data) {
      visit<Sums>(sweep.carry, place,
                  [](Vector& sum, char* from, auto...) { sum += Sums::load(from); });
    }
    for_each([](Vector& sum) { sum = F::positive_zero(sum); });
    if (sweep.epilogue) [[unlikely]] {
      if (!sweep.out.grid.data) return scatter(*sweep.epilogue, place);
      apply(*sweep.epilogue, place);
    }
    F::either(sweep.out.narrow, [&]<class As>(As) {
      visit_rows<As>(sweep.out.grid, place,
                     [&](auto& row, char* to) { As::store_row(to, row, place.last_lanes); });
    });
  }

 private:
  static constexpr int kLast = Vectors - 1;
  static constexpr int kPart = F::kLanes / Fold;

  void unfold() {
    BATCHMM_UNROLL
    for (int row = 1; row < Rows; ++row) {
      if (row % Fold == 0) continue;
      sums[row][kLast] =
          shuffle<[](int lane) { return (lane + kPart) % F::kLanes; }>(sums[row - 1][kLast]);
    }
  }

  /// The epilogue, for terms that are contiguous along their rows.
  void apply(const Epilogue& epilogue, const TilePlace& place) {
    const Vector alpha = F::from_double(epilogue.alpha);
    if (epilogue.alpha != 1) for_each([&](Vector& sum) { sum = F::multiply(alpha, sum); });
    BATCHMM_NO_UNROLL
    for (const Term& term : epilogue.terms) {
      if (!term.grid.data) continue;
      const Vector factor = F::from_double(term.factor);
      F::either(term.narrow, [&]<class As>(As) {
        visit<As>(term.grid, place, [&](Vector& sum, char* from, auto... mask) {
          sum = fma(factor, As::load(from, mask...), sum);
        });
      });
    }
  }

  /// The epilogue, for any others.
  void scatter(const Epilogue& epilogue, const TilePlace& place) {
    alignas(kUnit.bytes) char spill[sizeof sums];
    const Grid spilled{spill, 0, sizeof sums[0], Sums::kBytes};
    park(spilled, {});
    finish_tile<F>(epilogue, place.batch, place.row, place.column, spilled,
                   {1, Rows, kLast * F::kLanes + place.last_lanes});
  }

  void for_each(auto function) {
    BATCHMM_UNROLL
    for (int row = 0; row < Rows; ++row) {
      BATCHMM_UNROLL
      for (int v = 0; v < Vectors; ++v) function(sums[row][v]);
    }
  }

  /// Calls `function(sums, address)` for each row.
  template <class As>
  void visit_rows(const Grid& grid, const TilePlace& place, auto function) {
    const std::int64_t row_step = grid.row;
    char* line =
        grid.data + place.batch * grid.batch + place.row * row_step + place.column * As::kBytes;
    BATCHMM_UNROLL
    for (int row = 0; row < Rows; ++row, line = opaque(line + row_step)) function(sums[row], line);
  }

  /// Calls `function(sum, address)` for each vector, with a mask too for the last of each row.
  template <class As>
  void visit(const Grid& grid, const TilePlace& place, auto function) {
    constexpr int kStep = F::kLanes * As::kBytes;
    const Mask mask = F::mask(place.last_lanes);
    visit_rows<As>(grid, place, [&](auto& row, char* line) {
      BATCHMM_UNROLL
      for (int v = 0; v < kLast; ++v) function(row[v], line + v * kStep);
      function(row[kLast], line + kLast * kStep, mask);
    });
  }
};

/// Calls `function(place)` for each tile of a range, along the rows of C.
template <class F, int Rows, int Vectors>
void for_each_tile(const TileRange& range, auto function) {
  constexpr int kWidth = Vectors * F::kLanes;
  for (std::int64_t batch = range.batch; batch < range.batch_end; ++batch) {
    for (std::int64_t row = range.row; row < range.row_end; row += Rows) {
      for (std::int64_t column = range.column; column < range.column_end; column += kWidth) {
        function(TilePlace{batch, row, column,
                           smaller(kWidth, range.column_end - column) - (kWidth - F::kLanes)});
      }
    }
  }
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
