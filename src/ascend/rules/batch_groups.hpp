// What the three strategies that move groups of whole batches have in common.
#pragma once

#include "ascend/rules/rules.hpp"

namespace batchmm::ascend {

/// They need more batches than cores, and one batch's inputs in half of L1.
Objection cannot_group(const Context& context);

/// The batches that half of each of L0A, L0B and L0C holds at once.
std::int64_t l0_batches(const Context& context);
/// The batches that half of L1 holds, each of so many bytes.
std::int64_t l1_batches(const Context& context, std::int64_t bytes);

/// Why a batch must be cut into blocks, if half of some L0 buffer cannot hold one.
Objection not_whole(const Context& context);

/// Batches that must be `cut` are left to the general strategies, unless groups of `group` keep the
/// cores evenly busy. `planned` is the group that would run, which CANN does not always test.
Objection cut_and_uneven(const Context& context, const Objection& cut, std::int64_t group,
                         std::int64_t planned);

/// Sets the block: a whole batch, or the largest part of one that fits the L0 buffers.
void set_group_block(const Context& context, Tiling& tiling, bool whole);

std::int64_t largest_divisor(std::int64_t number, std::int64_t limit);

}  // namespace batchmm::ascend
