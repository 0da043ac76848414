// Groups of whole batches on the high-level library's batched multiply. Its tests differ from
// iter_batch_basic's only in ignoring the bias, so the walk reaches it only with one.
#include "ascend/rules/batch_groups.hpp"
#include "ascend/rules/l2_bypass.hpp"

namespace batchmm::ascend {
namespace {

// With so few batches to overlap, the two halves of K overlap instead.
constexpr std::int64_t kFewBatches = 4;

Objection cannot_run(const Context& context) {
  if (auto objection = unmet(
          context.op, {Needs::k, Needs::paired, Needs::nd, Needs::unbatched_bias, Needs::no_view}))
    return objection;
  return cannot_group(context);
}

// Both halves of the group that L1 holds.
std::int64_t double_group(const Context& context) {
  return std::min(context.batches_per_core(), context.chip.l1_bytes / context.op.input_bytes());
}

Objection not_worthwhile(const Context& context) {
  return cut_and_uneven(context, not_whole(context),
                        l1_batches(context, context.op.a_bytes() + context.op.b_bytes()),
                        round_down(double_group(context), kDoubleBuffer));
}

Tiling tile(const Context& context) {
  const auto& [op, chip] = context;
  Tiling tiling = context.cube_tiling(Api::high_level, BatchMode::groups);
  const std::int64_t group = double_group(context);
  const bool one_block = op.m <= kFullBlock && op.n <= kFullBlock;
  const std::int64_t base_m = one_block ? padded(op.m) : kFullBlock;
  const std::int64_t base_n = one_block ? padded(op.n) : kFullBlock;
  const std::int64_t deepest =
      round_down(op.elements(chip.l0_bytes / kDoubleBuffer) / std::max(base_m, base_n), kCube);
  const std::int64_t wanted_k = deepest < op.k || group <= kFewBatches ? op.k / 2 : op.k;
  const std::int64_t base_k = std::max(op.elements(kRowBytes), padded(std::min(deepest, wanted_k)));

  tiling.base_m = base_m;
  tiling.base_n = base_n;
  tiling.base_k = base_k;
  tiling.step_m = ceil_div(op.m, base_m);
  tiling.step_n = ceil_div(op.n, base_n);
  tiling.step_ka = tiling.step_kb = ceil_div(op.k, base_k);
  tiling.depth_a = *tiling.step_ka * *tiling.step_m;
  tiling.depth_b = *tiling.step_kb * *tiling.step_n;
  // The library halves the group for double buffering, so no more than half leaves L0C at once.
  tiling.batch_l1 = round_down(group, kDoubleBuffer);
  const std::int64_t in_l0c =
      one_block ? std::max<std::int64_t>(chip.l0c_bytes / op.sum_bytes(), 1) : 1;
  tiling.batch_out = in_l0c < *tiling.batch_l1 ? in_l0c : *tiling.batch_l1 / kDoubleBuffer;
  tiling.l0c_buffers = 1;
  tiling.used_cores = chip.cube_cores;
  set_l2_bypass(context, tiling,
                {base_m * *tiling.step_m, base_n * *tiling.step_n, base_k * *tiling.step_ka});
  return tiling;
}

}  // namespace

const AscendRule kIterBatch{Strategy::iter_batch, cannot_run, not_worthwhile, tile};

}  // namespace batchmm::ascend
