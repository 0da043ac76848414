// Two ways to fill the lanes of a vector when the output is too narrow to. Both need A and B
// contiguous along K, sum at most one span, and leave dense sums in `product.out`. `block_sums` has
// room for the sums of each block.
#pragma once

#include "cpu/strategies/job.hpp"

namespace batchmm::cpu {

void sum_with_matrices_in_lanes(const Job& job, const Product& product, char* block_sums);

/// For one matrix.
void sum_with_blocks_in_lanes(const Job& job, const Product& product, char* block_sums);

}  // namespace batchmm::cpu
