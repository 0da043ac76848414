// The blocks that suit each way of feeding the operands.
#pragma once

#include "cpu/rules/context.hpp"

namespace batchmm::cpu {

/// For the feeds that `tiling` has, when neither operand is kept.
void block_for_feed(const Context& context, Tiling& tiling);

/// One operand is packed whole and kept, and the other streams by the feed that `tiling` has.
void keep_resident(const Context& context, Tiling& tiling, Operand kept);

}  // namespace batchmm::cpu
