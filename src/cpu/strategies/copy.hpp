#pragma once

#include <cstdint>

#include "cpu/kernels/kernel_set.hpp"

namespace batchmm::cpu {

/// Copies elements of 1, 2, 4 or 8 bytes between any two layouts.
void copy_elements(const Grid& to, const Grid& from, const Extents& extents, std::int64_t bytes);

inline Grid transposed(const Grid& grid) { return {grid.data, grid.batch, grid.column, grid.row}; }

}  // namespace batchmm::cpu
