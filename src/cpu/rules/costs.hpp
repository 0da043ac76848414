// Rough cycles of one core for one matrix, with its operands in cache, by each kind of kernel. They
// decide between kernels where an output is too narrow to fill the lanes.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "cpu/rules/context.hpp"

namespace batchmm::cpu {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

double tile_cycles(const Context& context);

/// With a lane for each matrix, or for each block of K. kNever if that cannot be done.
double matrix_lane_cycles(const Context& context);
double block_lane_cycles(const Context& context);

/// What one vector of output holds when its operands are permuted.
struct Permutation {
  std::int64_t matrices, rows;
  int windows;  ///< An entry of kMergeWindows.
};
Objection cannot_permute(const Context& context);
Permutation best_permutation(const Context& context);
double permuting_cycles(const Context& context);

/// The least of all the above.
double least_cycles(const Context& context);

}  // namespace batchmm::cpu
