// What happens to finished sums: adding spans together, and the epilogue.
#pragma once

#include "cpu/kernels/format.hpp"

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
  static std::int64_t count(std::int64_t lanes = F::kLanes) { return lanes; }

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
    for (int i = 0; i < count(lanes...); ++i)
      gathered[i] = read<typename As::Stored>(from + i * step);
    return As::load(reinterpret_cast<const char*>(gathered));
  }

  template <class As>
  void store_as(Vector value, auto... lanes) {
    char* to = advance();
    if (Contiguous || step == As::kBytes) return As::store(to, value, F::mask(lanes)...);
    const auto stored = As::narrow(value);
    for (int i = 0; i < count(lanes...); ++i) write<typename As::Stored>(to + i * step, stored[i]);
  }
};

template <class F>
bool is_narrow(DType dtype) {
  return F::kNarrow && dtype != DType::f32;
}

template <class F, bool Contiguous>
void finish_rows(const Epilogue& epilogue, const Grid& sums, const Extents extents) {
  const auto alpha = F::broadcast(static_cast<typename F::Sum>(epilogue.alpha));
  const auto beta = F::broadcast(static_cast<typename F::Sum>(epilogue.beta));
  const bool has_addend = epilogue.addend.data != nullptr;
  const bool has_bias = epilogue.bias.data != nullptr;
  for (std::int64_t batch = 0; batch < extents.batches; ++batch) {
    for (std::int64_t row = 0; row < extents.rows; ++row) {
      const auto row_of = [&](const Grid& grid, DType dtype) {
        return EpilogueRow<F, Contiguous>{at(grid, batch, row, 0), grid.column,
                                          is_narrow<F>(dtype)};
      };
      EpilogueRow<F, true> sum{at(sums, batch, row, 0), sizeof(typename F::Sum), false};
      auto c = row_of(epilogue.c, epilogue.c_dtype);
      auto addend = row_of(epilogue.addend, epilogue.addend_dtype);
      auto bias = row_of(epilogue.bias, epilogue.bias_dtype);
      const auto finish_vector = [&](auto... lanes) {
        auto value = alpha * sum.load(lanes...);
        if (has_addend) value = fma(beta, addend.load(lanes...), value);
        if (has_bias) value += bias.load(lanes...);
        c.store(value, lanes...);
      };
      std::int64_t columns = extents.columns;
      for (; columns >= F::kLanes; columns -= F::kLanes) finish_vector();
      if (columns > 0) finish_vector(columns);
    }
  }
}

template <class F>
[[gnu::flatten, gnu::noinline]] void finish(const Epilogue& epilogue, const Grid& sums,
                                            const Extents& extents) {
  const auto contiguous = [](const Grid& grid, DType dtype) {
    return !grid.data || grid.column == (is_narrow<F>(dtype) ? F::kBytes : F::Sums::kBytes);
  };
  if (contiguous(epilogue.c, epilogue.c_dtype) &&
      contiguous(epilogue.addend, epilogue.addend_dtype) &&
      contiguous(epilogue.bias, epilogue.bias_dtype)) {
    finish_rows<F, true>(epilogue, sums, extents);
  } else {
    finish_rows<F, false>(epilogue, sums, extents);
  }
}

/// finish() for one tile of a block.
template <class F>
[[gnu::noinline]] void finish_tile(const Epilogue& block, std::int64_t batch, std::int64_t row,
                                   std::int64_t column, const Grid& sums, const Extents& extents) {
  const auto move = [&](const Grid& grid) {
    return Grid{at(grid, batch, row, column), grid.batch, grid.row, grid.column};
  };
  finish<F>({move(block.c), move(block.addend), move(block.bias), block.c_dtype, block.addend_dtype,
             block.bias_dtype, block.alpha, block.beta},
            sums, extents);
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
