// What happens to finished sums: adding spans together, and the epilogue.
#pragma once

#include "cpu/kernels/format.hpp"
#include "cpu/kernels/transpose.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

template <class F>
void accumulate(char* total, const char* parts, std::int64_t part_step, std::int64_t part_count,
                std::int64_t length) {
  for (std::int64_t i = 0; i < length; i += F::kLanes) {
    const Mask mask = F::mask(length - i);
    auto sum = F::load(total + i * F::kBytes, mask);
    for (std::int64_t part = 0; part < part_count; ++part) {
      sum += F::load(parts + part * part_step + i * F::kBytes, mask);
    }
    F::store(total + i * F::kBytes, F::positive_zero(sum), mask);
  }
}

/// One row of C, the addend or the bias, a vector at a time. Its elements are F's or F's sums.
template <class F, bool Contiguous>
struct EpilogueRow {
  using Vector = typename F::Vector;

  char* next;
  std::int64_t step;
  bool narrow;

  /// Takes the number of lanes, or nothing for all.
  Vector load(auto... lanes) {
    if (narrow) return load_as<F>(lanes...);
    return load_as<typename F::Sums>(lanes...);
  }
  void store(Vector value, auto... lanes) {
    if (narrow) return store_as<F>(value, lanes...);
    store_as<typename F::Sums>(value, lanes...);
  }

 private:
  char* advance() {
    char* current = next;
    next += F::kLanes * step;
    return current;
  }

  template <class As>
  Vector load_as(auto... lanes) {
    const char* from = advance();
    if (Contiguous || step == As::kBytes) return As::load(from, F::mask(lanes)...);
    if (step == 0) return As::load_one(from);
    typename As::Stored gathered[F::kLanes] = {};
    for (int i = 0; i < F::or_all_lanes(lanes...); ++i)
      gathered[i] = read<typename As::Stored>(from + i * step);
    return As::load(reinterpret_cast<const char*>(gathered));
  }

  template <class As>
  void store_as(Vector value, auto... lanes) {
    char* to = advance();
    if (Contiguous || step == As::kBytes) return As::store(to, value, F::mask(lanes)...);
    const auto stored = As::narrow(value);
    for (int i = 0; i < F::or_all_lanes(lanes...); ++i)
      write<typename As::Stored>(to + i * step, stored[i]);
  }
};

template <class F, bool Contiguous>
void finish_rows(const Epilogue& epilogue, const Grid& sums, const Extents extents) {
  const auto& [addend, bias] = epilogue.terms;
  const auto alpha = F::from_double(epilogue.alpha);
  const auto beta = F::from_double(addend.factor);
  const bool has_addend = addend.grid.data != nullptr;
  const bool has_bias = bias.grid.data != nullptr;
  for (std::int64_t batch = 0; batch < extents.batches; ++batch) {
    for (std::int64_t row = 0; row < extents.rows; ++row) {
      const auto row_of = [&](const auto& operand) {
        return EpilogueRow<F, Contiguous>{at(operand.grid, batch, row, 0), operand.grid.column,
                                          F::kNarrow && operand.narrow};
      };
      EpilogueRow<F, true> sum{at(sums, batch, row, 0), sizeof(typename F::Sum), false};
      auto c_row = row_of(epilogue.c);
      auto addend_row = row_of(addend);
      auto bias_row = row_of(bias);
      const auto finish_vector = [&](auto... lanes) {
        auto value = F::multiply(alpha, sum.load(lanes...));
        if (has_addend) value = fma(beta, addend_row.load(lanes...), value);
        if (has_bias) value += bias_row.load(lanes...);
        c_row.store(value, lanes...);
      };
      std::int64_t columns = extents.columns;
      for (; columns >= F::kLanes; columns -= F::kLanes) finish_vector();
      if (columns > 0) finish_vector(columns);
    }
  }
}

/// For a dense column-major C of a few rows, with no addend or bias.
template <class F, class Out, int Rows>
void finish_short_columns(const Epilogue& epilogue, const Grid sums, const Extents extents) {
  const auto alpha = F::from_double(epilogue.alpha);
  const Grid c = epilogue.c.grid;
  for (std::int64_t batch = 0; batch < extents.batches; ++batch) {
    for (std::int64_t column = 0; column < extents.columns; column += F::kLanes) {
      const std::int64_t left = extents.columns - column;
      typename F::Vector rows[4] = {};
      BATCHMM_UNROLL
      for (int row = 0; row < Rows; ++row)
        rows[row] = F::multiply(alpha, F::Sums::load(at(sums, batch, row, column), F::mask(left)));
      char* to = at(c, batch, 0, column);
      count_to<Rows>([&]<int Next>() {
        constexpr int kDone = (Next - 1) * F::kLanes;
        if (left * Rows <= kDone) return;
        Out::store(to + kDone * Out::kBytes, small_transpose<Rows, F::kLanes, Next - 1>(rows),
                   F::mask(left * Rows - kDone));
      });
    }
  }
}

template <class F>
[[gnu::flatten, gnu::noinline]] void finish(const Epilogue& epilogue, const Grid& sums,
                                            const Extents& extents) {
  const auto contiguous = [](const auto& operand) {
    return !operand.grid.data ||
           operand.grid.column == (operand.narrow ? F::kBytes : F::Sums::kBytes);
  };
  if (contiguous(epilogue.c) && contiguous(epilogue.terms[0]) && contiguous(epilogue.terms[1])) {
    return finish_rows<F, true>(epilogue, sums, extents);
  }
  const Grid& c = epilogue.c.grid;
  const std::int64_t bytes = epilogue.c.narrow ? F::kBytes : F::Sums::kBytes;
  if (extents.rows > kMaxInterleavedRows || c.row != bytes || c.column != extents.rows * bytes ||
      epilogue.terms[0].grid.data || epilogue.terms[1].grid.data)
    return finish_rows<F, false>(epilogue, sums, extents);
  F::either(epilogue.c.narrow, [&]<class Out>(Out) {
    count_to<kMaxInterleavedRows>([&]<int Rows>() {
      if (Rows > 1 && Rows == extents.rows)
        finish_short_columns<F, Out, Rows>(epilogue, sums, extents);
    });
  });
}

/// finish() for one tile of a block.
template <class F>
[[gnu::noinline]] void finish_tile(const Epilogue& block, std::int64_t batch, std::int64_t row,
                                   std::int64_t column, const Grid& sums, const Extents& extents) {
  Epilogue tile = block;
  const auto move = [&](Grid& grid) { grid.data = at(grid, batch, row, column); };
  move(tile.c.grid);
  for (Term& term : tile.terms) move(term.grid);
  finish<F>(tile, sums, extents);
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
