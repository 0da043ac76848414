#include "ascend/rules/l2_bypass.hpp"

namespace batchmm::ascend {

void set_l2_bypass(const Context& context, Tiling& tiling, const Piece& piece) {
  const Operation& op = context.op;
  const auto has_whole_rows = [&](std::int64_t stored_row, std::int64_t fetched_row) {
    return stored_row * op.element_bytes % kRowBytes == 0 &&
           fetched_row * op.element_bytes % kRowBytes == 0;
  };
  const auto covers = [](const Setting& block, const Setting& tail_split, std::int64_t extent) {
    return block.value_or(extent) >= extent && tail_split.value_or(1) <= 1;
  };
  const bool a_may = covers(tiling.base_n, tiling.tail_split_n, op.n) &&
                     (op.trans_a ? has_whole_rows(op.m, piece.m) : has_whole_rows(op.k, piece.k));
  const bool b_may = covers(tiling.base_m, tiling.tail_split_m, op.m) &&
                     (op.trans_b ? has_whole_rows(op.k, piece.k) : has_whole_rows(op.n, piece.n));

  const bool overflows_l2 = op.footprint() >= context.chip.l2_bytes;
  // The reserved platform bypasses only on request, and then lets B do so at any size.
  const bool reserved = context.chip.is_reserved();
  const bool allowed = !reserved || op.options.l2_bypass;
  const bool a_bypasses = allowed && a_may && overflows_l2;
  const bool b_bypasses = allowed && b_may && (overflows_l2 || reserved);
  tiling.l2_bypass = (a_bypasses ? 1 : 0) + (b_bypasses ? 2 : 0);
}

}  // namespace batchmm::ascend
