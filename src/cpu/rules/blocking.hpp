// The arithmetic of cutting C into blocks.
#pragma once

#include <cstdint>

#include "cpu/rules/context.hpp"

namespace batchmm::cpu {

/// The size of the fewest equal blocks of at most `limit` that cover `extent`. It is a multiple of
/// `granule`, and so at least that, unless one block covers all.
std::int64_t even_block(std::int64_t extent, std::int64_t limit, std::int64_t granule);

/// The rows that the tiling's kernel takes at once.
std::int64_t tile_rows(const Context& context, const Tiling& tiling);

/// Sets the strip width, and the largest blocks within the limits that keep register tiles whole.
void set_blocks(const Context& context, Tiling& tiling, std::int64_t max_rows,
                std::int64_t max_columns);

/// How many lines of a streaming operand make a block, when the other has `other_lines`: its chunk,
/// and the partial sums, each fit the block budget.
std::int64_t streaming_lines(const Context& context, std::int64_t other_lines);

}  // namespace batchmm::cpu
