// Groups of whole batches, where A and B differ on one batch level. If that level is innermost, one
// copy of the shared operand in L1 serves a whole group.
#include "ascend/rules/batch_groups.hpp"
#include "ascend/rules/l2_bypass.hpp"

namespace batchmm::ascend {
namespace {

// A group never crosses the end of a run: the batches over which the operands advance evenly.
struct Runs {
  explicit Runs(const Context& context) {
    const auto& [op, chip] = context;
    level =
        static_cast<int>(std::ranges::mismatch(op.a_levels, op.b_levels).in1 - op.a_levels.begin());
    shares_a = op.a_levels[level] == 1;
    const std::int64_t inner = op.batches_inside(level);
    const std::int64_t room = chip.l1_bytes / kDoubleBuffer - op.bias_bytes();
    const std::int64_t shared = shares_a ? op.a_bytes() : op.b_bytes();
    const std::int64_t other = shares_a ? op.b_bytes() : op.a_bytes();
    length = op.run_length(level);
    limit = std::min(inner > 1 ? room / (shared + other) : (room - shared) / other,
                     context.batches_per_core());
    divisor = largest_divisor(length, limit);
    // CANN needs a divisor. batchmm's kernel can end each run with a short group.
    group = divisor >= 2 ? divisor : std::min(length, limit);
  }

  int level;
  bool shares_a;
  std::int64_t length, limit, divisor, group;
};

// A batch also counts as whole if an operand fills its buffer without a second half.
bool is_whole(const Context& context) {
  const auto& [op, chip] = context;
  return l0_batches(context) >= 1 || (std::max(op.a_bytes(), op.b_bytes()) <= chip.l0_bytes &&
                                      chip.l0c_bytes / (kDoubleBuffer * op.sum_bytes()) >= 2);
}

Objection cannot_run(const Context& context) {
  const Operation& op = context.op;
  int differing = 0;
  for (int level = 0; level < kBatchLevels; ++level)
    differing += op.a_levels[level] != op.b_levels[level] ? 1 : 0;
  if (differing != 1) return because("A and B differ on {} batch levels, not on 1", differing);
  if (auto objection = unmet(op, {Needs::k})) return objection;
  if (auto objection = cannot_group(context)) return objection;
  const Runs runs(context);
  if (runs.limit < 2) {
    return because("half of L1, {} bytes, holds only one batch",
                   context.chip.l1_bytes / kDoubleBuffer);
  }
  return std::nullopt;
}

Objection not_worthwhile(const Context& context) {
  if (auto objection = beyond_cann(context.op, Needs::nd)) return objection;
  const Runs runs(context);
  if (runs.divisor < 2) {
    return because(
        runs.limit == context.batches_per_core()
            ? "a run of {} batches has no divisor from 2 to a core's share, {}"
            : "a run of {} batches has no divisor from 2 to the {} that half of L1 holds",
        runs.length, runs.limit);
  }
  if (is_whole(context)) return std::nullopt;
  return cut_and_uneven(context, not_whole(context), runs.group, runs.group);
}

Tiling tile(const Context& context) {
  const Runs runs(context);
  Tiling tiling = context.cube_tiling(
      Api::tensor, runs.shares_a ? BatchMode::groups_sharing_a : BatchMode::groups_sharing_b);
  tiling.bcast_level = runs.level;
  tiling.batch_l1 = runs.group;
  tiling.batch_l0 = std::clamp<std::int64_t>(l0_batches(context), 1, runs.group);
  tiling.used_cores = context.chip.cube_cores;
  set_group_block(context, tiling, is_whole(context));
  set_l2_bypass(context, tiling, {*tiling.base_m, *tiling.base_n, *tiling.base_k});
  return tiling;
}

}  // namespace

const AscendRule kIterBatchBroadcast{Strategy::iter_batch_broadcast, cannot_run, not_worthwhile,
                                     tile};

}  // namespace batchmm::ascend
