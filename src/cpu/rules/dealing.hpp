// The last steps of a tiling: turning blocks into tasks for threads.
#pragma once

#include <cstdint>

#include "cpu/rules/context.hpp"

namespace batchmm::cpu {

/// Searches for the block, no larger than the one set, with which the threads finish first.
void deal_to_threads(const Context& context, Tiling& tiling);

/// After that: puts several matrices in each task, if they are small and were left whole.
void group_matrices(const Context& context, Tiling& tiling);

/// The whole tiling for a nest without register tiles: blocks whose sums would fit in L1.
Tiling tile_by_output(const Context& context, Nest nest, std::int64_t row_granule = 1);

}  // namespace batchmm::cpu
