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

template <class F>
typename F::Vector load_strided(const char* from, std::int64_t step, std::int64_t lanes) {
  if (step == F::kBytes) return F::load(from, F::mask(lanes));
  if (step == 0) return F::load_one(from);
  typename F::Stored gathered[F::kLanes] = {};
  for (int i = 0; i < lanes; ++i) gathered[i] = read<typename F::Stored>(from + i * step);
  return F::load(reinterpret_cast<const char*>(gathered));
}

template <class F>
void store_strided(char* to, std::int64_t step, std::int64_t lanes, typename F::Vector value) {
  if (step == F::kBytes) return F::store(to, value, F::mask(lanes));
  const auto stored = F::narrow(value);
  for (int i = 0; i < lanes; ++i) write<typename F::Stored>(to + i * step, stored[i]);
}

template <class F>
[[gnu::flatten, gnu::noinline]] void finish(const Epilogue& arguments, const Grid& sums,
                                            const Extents& extents) {
  using Sums = typename F::Sums;
  using Sum = typename F::Sum;
  const Epilogue epilogue = arguments;
  const auto alpha = F::broadcast(static_cast<Sum>(epilogue.alpha));
  const auto beta = F::broadcast(static_cast<Sum>(epilogue.beta));
  const auto is_narrow = [](DType dtype) { return F::kNarrow && dtype != DType::f32; };
  const auto [batches, rows, columns] = extents;
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; column += F::kLanes) {
        const std::int64_t lanes = smaller(columns - column, F::kLanes);
        const auto load = [&](const Grid& grid, DType dtype) {
          const char* from = at(grid, batch, row, column);
          return is_narrow(dtype) ? load_strided<F>(from, grid.column, lanes)
                                  : load_strided<Sums>(from, grid.column, lanes);
        };
        auto value = alpha * Sums::load(at(sums, batch, row, column), F::mask(lanes));
        if (epilogue.addend.data)
          value = fma(beta, load(epilogue.addend, epilogue.addend_dtype), value);
        if (epilogue.bias.data) value += load(epilogue.bias, epilogue.bias_dtype);
        char* to = at(epilogue.c, batch, row, column);
        is_narrow(epilogue.c_dtype) ? store_strided<F>(to, epilogue.c.column, lanes, value)
                                    : store_strided<Sums>(to, epilogue.c.column, lanes, value);
      }
    }
  }
}

/// finish() for one tile of a block.
template <class F>
[[gnu::noinline]] void finish_tile(const Epilogue& block, std::int64_t batch, std::int64_t row,
                                   std::int64_t column, const Grid& sums, const Extents& extents) {
  Epilogue tile = block;
  const auto move = [&](Grid& grid) {
    if (grid.data) grid.data = at(grid, batch, row, column);
  };
  move(tile.c);
  move(tile.addend);
  move(tile.bias);
  finish<F>(tile, sums, extents);
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
