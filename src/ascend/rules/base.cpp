// Takes every product that the others leave, with any broadcast, on the chip's default block.
#include <cmath>

#include "ascend/rules/batch_groups.hpp"
#include "ascend/rules/l1_tile.hpp"
#include "ascend/rules/l2_bypass.hpp"

namespace batchmm::ascend {
namespace {

Objection cannot_run(const Context& context) { return unmet(context.op, {Needs::k}); }

Tiling tile(const Context& context) {
  const auto& [op, chip] = context;
  Tiling tiling = context.needs_fallback_kernel()
                      ? context.cube_tiling(Api::high_level)
                      : context.cube_tiling(Api::tensor, BatchMode::broadcast);
  tiling.base_m = chip.default_block_m;
  tiling.base_n = chip.default_block_n;
  tiling.base_k = op.elements(kRowBytes);
  const std::int64_t depth = l1_depth(context, tiling);
  set_l1_tile(context, tiling, depth);
  tiling.step_m = tiling.step_n = 1;
  tiling.step_ka = tiling.step_kb = depth;
  tiling.depth_a = tiling.depth_b = kDoubleBuffer * depth;
  tiling.l1_buffers = kDoubleBuffer;
  tiling.l0c_buffers = 1;
  tiling.ub_buffers = usual_ub_buffers(context, tiling);
  tiling.used_cores = chip.cube_cores;
  // One round of the cores covers a patch of tiles that is as nearly square as can be.
  tiling.window =
      largest_divisor(chip.cube_cores, static_cast<std::int64_t>(std::sqrt(chip.cube_cores)));
  set_l2_bypass(context, tiling, {*tiling.base_m, *tiling.base_n, *tiling.base_k * depth});
  return tiling;
}

}  // namespace

const AscendRule kBase{Strategy::base, cannot_run, no_objection, tile};

}  // namespace batchmm::ascend
