// The general case without broadcast: a searched block, and tiles in the adaptive sliding window.
#include "ascend/rules/block_search.hpp"
#include "ascend/rules/l1_tile.hpp"
#include "ascend/rules/l2_bypass.hpp"

namespace batchmm::ascend {
namespace {

Objection cannot_run(const Context& context) {
  const Operation& op = context.op;
  if (op.a_is_view() != op.b_is_view()) return because("only one operand is an interleaved view");
  return unmet(op, {Needs::k, Needs::paired, Needs::no_f32_nz, Needs::unbatched_bias});
}

Tiling tile(const Context& context) {
  const auto& [op, chip] = context;
  Tiling tiling = context.cube_tiling(context.needs_fallback_kernel() ? Api::basic : Api::tensor);
  search_block(context, tiling);
  const std::int64_t depth = l1_depth(context, tiling);
  set_l1_tile(context, tiling, depth);

  // CANN sizes a buffer for the whole depth, though the tile takes at most four steps of it.
  const std::int64_t buffer_bytes =
      (*tiling.base_m + *tiling.base_n) * depth * *tiling.base_k * op.element_bytes +
      (op.has_bias ? *tiling.base_n * kSumBytes : 0);
  tiling.l1_buffers = kQuadBuffer * buffer_bytes <= chip.l1_bytes ? kQuadBuffer : kDoubleBuffer;
  tiling.l0c_buffers = usual_l0c_buffers(context, tiling);
  tiling.ub_buffers = usual_ub_buffers(context, tiling);
  tiling.used_cores = std::min(chip.cube_cores, op.batches * ceil_div(op.m, *tiling.base_m) *
                                                    ceil_div(op.n, *tiling.base_n));
  tiling.tail_split_m = tiling.tail_split_n = 1;
  set_l2_bypass(context, tiling);
  return tiling;
}

}  // namespace

const AscendRule kAswBasic{Strategy::asw_basic, cannot_run, no_objection, tile};

}  // namespace batchmm::ascend
