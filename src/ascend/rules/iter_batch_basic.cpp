// Groups of whole batches pass through L1 and L0, so that one transfer serves many small matrices.
#include "ascend/rules/batch_groups.hpp"
#include "ascend/rules/l2_bypass.hpp"

namespace batchmm::ascend {
namespace {

// A group that fills the issue queue and has this many bytes needs to be no longer.
constexpr std::int64_t kAmpleGroupBytes = 64 << 10;

Objection must_cut(const Context& context) {
  const auto& [op, chip] = context;
  if (auto objection = not_whole(context)) return objection;
  const std::int64_t bias_bytes = padded(op.n) * kSumBytes;
  const std::int64_t half_table = chip.bias_table_bytes / kDoubleBuffer;
  if (!op.has_bias || bias_bytes <= half_table) return std::nullopt;
  return because("the bias, {} bytes in fp32, is above half of the bias table, {}", bias_bytes,
                 half_table);
}

std::int64_t planned_group(const Context& context) {
  const Operation& op = context.op;
  std::int64_t group = std::min(l1_batches(context, op.input_bytes()), context.batches_per_core());
  if (kIssueQueueDepth * (op.a_bytes() + op.b_bytes()) > kAmpleGroupBytes)
    group = std::min(group, kIssueQueueDepth);
  return op.b_is_view() ? largest_divisor(op.batches, group) : group;
}

Objection cannot_run(const Context& context) {
  if (auto objection = unmet(context.op, {Needs::k, Needs::paired, Needs::unbatched_bias}))
    return objection;
  if (context.op.a_is_view()) return because("A is an interleaved view");
  return cannot_group(context);
}

Objection not_worthwhile(const Context& context) {
  if (auto objection = beyond_cann(context.op, Needs::nd)) return objection;
  return cut_and_uneven(context, must_cut(context), l1_batches(context, context.op.input_bytes()),
                        planned_group(context));
}

// The cube core writes long rows of unaligned length slowly.
bool writes_through_vector_cores(const Context& context) {
  const auto& [op, chip] = context;
  const std::int64_t row_bytes = op.n * op.element_bytes;
  return row_bytes > kRegisterBytes && row_bytes % kRegisterBytes != 0 && chip.has_vector_pairs() &&
         !chip.is_reserved();
}

Tiling tile(const Context& context) {
  const Operation& op = context.op;
  Tiling tiling = context.cube_tiling(Api::basic, BatchMode::groups);
  if (writes_through_vector_cores(context)) tiling.key.fixpipe = Fixpipe::two_vector_cores;

  const std::int64_t group = planned_group(context);
  tiling.batch_l1 = group;
  tiling.batch_l0 = std::clamp<std::int64_t>(l0_batches(context), 1, group);
  set_group_block(context, tiling, !must_cut(context));
  set_l2_bypass(context, tiling, {op.m, op.n, op.k});
  return tiling;
}

}  // namespace

const AscendRule kIterBatchBasic{Strategy::iter_batch_basic, cannot_run, not_worthwhile, tile};

}  // namespace batchmm::ascend
