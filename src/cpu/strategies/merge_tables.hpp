#pragma once

#include "cpu/kernels/kernel_set.hpp"
#include "cpu/tiling.hpp"

namespace batchmm::cpu {

inline MergeTables make_merge_tables(const Canonical& product, const WordFormat& format,
                                     const Tiling& tiling) {
  MergeTables tables{};
  tables.matrices = tiling.vector_matrices;
  tables.rows = tiling.vector_rows;

  const std::int64_t halves = format.word_bytes / 4;
  int lane = 0;
  for (std::int64_t matrix = 0; matrix < tables.matrices; ++matrix) {
    for (std::int64_t row = 0; row < tables.rows; ++row) {
      for (std::int64_t column = 0; column < product.n.extent; ++column) {
        const auto index = [&](Operand operand, std::int64_t line) {
          return halves * (matrix * product.inner_batch().stride[operand] +
                           line * product.free_axis(operand).stride[operand]);
        };
        for (std::int64_t half = 0; half < halves; ++half, ++lane) {
          tables.a_index[lane] = static_cast<std::int32_t>(index(kA, row) + half);
          tables.b_index[lane] = static_cast<std::int32_t>(index(kB, column) + half);
        }
      }
    }
  }
  return tables;
}

}  // namespace batchmm::cpu
