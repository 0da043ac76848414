// Steps from which the rules build their tilings.
#pragma once

#include <cstdint>

#include "cpu/rules/context.hpp"

namespace batchmm::cpu {

/// The size of the fewest equal blocks of at most `limit` that cover `extent`. It is a multiple of
/// `granule`, and so at least that, unless one block covers all.
std::int64_t even_block(std::int64_t extent, std::int64_t limit, std::int64_t granule);

/// The strip width with which register tiles cover a block of C in the fewest cycles.
std::int64_t best_strip_vectors(const Context& context, std::int64_t rows, std::int64_t columns);

/// Sets the strip width, and the largest blocks within the limits that keep register tiles whole.
void set_blocks(const Context& context, Tiling& tiling, std::int64_t max_rows,
                std::int64_t max_columns);

/// How many lines of a streaming operand make a block, when the other has `other_lines`: its chunk,
/// and the partial sums, each fit the block budget.
std::int64_t streaming_lines(const Context& context, std::int64_t other_lines);

/// Sets blocks so that one operand is packed whole and kept, and the other streams by its feed.
void keep_resident(const Context& context, Tiling& tiling, Operand kept);

/// Sets the blocks that suit the way in which B is fed, when neither operand is kept.
void block_for_feed(const Context& context, Tiling& tiling);

/// The last step of a tiling: searches for the block, no larger than the one set, with which
/// the threads finish first, and groups small matrices into tasks.
void deal_to_threads(const Context& context, Tiling& tiling);

/// For the nests without register tiles: blocks whose sums would fit in L1.
Tiling tile_by_output(const Context& context, Nest nest, std::int64_t row_granule = 1);

}  // namespace batchmm::cpu
