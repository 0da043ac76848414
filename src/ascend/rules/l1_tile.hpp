// How the tiled strategies stage a block's operands in L1.
#pragma once

#include "ascend/rules/rules.hpp"

namespace batchmm::ascend {

/// For a tiling whose block is set: the blocks along K that one transfer fetches.
std::int64_t l1_depth(const Context& context, const Tiling& tiling);

/// Sets the L1 tile for that depth.
void set_l1_tile(const Context& context, Tiling& tiling, std::int64_t depth);

/// Two where the block's sums leave room for a second.
std::int64_t usual_l0c_buffers(const Context& context, const Tiling& tiling);
std::int64_t usual_ub_buffers(const Context& context, const Tiling& tiling);

}  // namespace batchmm::ascend
