// An operand that is read only once should not push others out of L2.
#pragma once

#include "ascend/rules/rules.hpp"

namespace batchmm::ascend {

/// The extents that one transfer fetches.
struct Piece {
  std::int64_t m, n, k;
};

/// Sets `l2_bypass`: 1 for A, plus 2 for B. A tiling without a block reads both operands once.
void set_l2_bypass(const Context& context, Tiling& tiling, const Piece& piece);

/// The same where the piece is the L1 tile.
inline void set_l2_bypass(const Context& context, Tiling& tiling) {
  set_l2_bypass(context, tiling, {*tiling.m_l1, *tiling.n_l1, *tiling.k_l1});
}

}  // namespace batchmm::ascend
