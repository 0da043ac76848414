// One small batch wastes most of a 16-row beat. So batches of A are stacked and batches of B set
// side by side, one product gives every pairing of them, and the diagonal blocks are kept.
#include <cmath>

#include "ascend/rules/l2_bypass.hpp"

namespace batchmm::ascend {
namespace {

// Merging fewer gains too little; this is CANN's empirical margin.
constexpr std::int64_t kLeastMerged = 4;
constexpr std::int64_t kDeepestBlock = 64;

// A transposed A of one row lies in memory as an untransposed one does.
bool runs_transposed(const Operation& op) { return op.trans_a && op.m > 1; }

Objection cannot_run(const Context& context) {
  const auto& [op, chip] = context;
  if (auto objection =
          unmet(op, {Needs::k, Needs::paired, Needs::nd, Needs::no_bias, Needs::no_view}))
    return objection;
  const std::int64_t rows = padded(kLeastMerged * (runs_transposed(op) ? padded(op.m) : op.m));
  const std::int64_t columns = kLeastMerged * padded(op.n);
  const std::int64_t least_k = op.trans_b && !op.trans_a ? op.elements(kBlockBytes) : kCube;
  const std::int64_t operand_bytes = std::max(rows, columns) * least_k * op.element_bytes;
  const std::int64_t sum_bytes = rows * columns * kSumBytes;
  const Reason merged = because("{} batches merge to {}x{}", kLeastMerged, rows, columns);
  if (sum_bytes > chip.l0c_bytes / kDoubleBuffer) {
    return merged.and_then(because(", whose {} bytes are above half of L0C, {}", sum_bytes,
                                   chip.l0c_bytes / kDoubleBuffer));
  }
  if (operand_bytes > chip.l0_bytes / kDoubleBuffer) {
    return merged.and_then(because(", and one step's {} bytes are above half of L0A or L0B, {}",
                                   operand_bytes, chip.l0_bytes / kDoubleBuffer));
  }
  return std::nullopt;
}

Objection not_worthwhile(const Context& context) {
  const auto& [op, chip] = context;
  if (op.strict())
    return because("fp32 without HF32 is too slow to spend multiplies on unused pairings");
  if (op.batches < kLeastMerged * chip.cube_cores) {
    return because("batch {} is below {} for each of {} cores", op.batches, kLeastMerged,
                   chip.cube_cores);
  }
  if (op.m > op.n) return because("M = {} is above N = {}", op.m, op.n);
  if (op.aligned(op.k) < kDeepestBlock)
    return because("K = {}, padded to {}, is below {}", op.k, op.aligned(op.k), kDeepestBlock);
  return std::nullopt;
}

// The batches whose merged sums fit half of L0C. With r beats of rows, there are at most
// (r + 15/16) / (beats for one batch) of them, which makes the limit a quadratic in r.
std::int64_t l0c_batches(const Context& context, std::int64_t batch_rows) {
  constexpr double kMostPadding = (kCube - 1.0) / kCube;
  const double batch_beats = static_cast<double>(batch_rows) / kCube;
  const auto half_l0c = static_cast<double>(context.chip.l0c_bytes) / kDoubleBuffer / kSumBytes;
  const double room = half_l0c / kCube / static_cast<double>(padded(context.op.n)) * batch_beats;
  const double row_beats =
      std::ceil(std::sqrt(room + kMostPadding * kMostPadding / 4) - kMostPadding / 2);
  return std::max<std::int64_t>(1, static_cast<std::int64_t>(std::min(
                                       room / row_beats / batch_beats, row_beats / batch_beats)));
}

Tiling tile(const Context& context) {
  const auto& [op, chip] = context;
  Tiling tiling = context.cube_tiling(Api::basic, BatchMode::merged);
  tiling.key.trans_a = runs_transposed(op);

  const std::int64_t batch_rows = op.trans_a ? padded(op.m) : op.m;
  const std::int64_t l0_columns_by_k = op.elements(chip.l0_bytes / kDoubleBuffer) / padded(op.n);
  const std::int64_t base_k =
      std::clamp(round_down(l0_columns_by_k / kLeastMerged, kCube), kCube, kDeepestBlock);
  const std::int64_t group = std::min({l0c_batches(context, batch_rows), context.batches_per_core(),
                                       std::max<std::int64_t>(1, l0_columns_by_k / base_k)});
  const std::int64_t longer_side = std::max(padded(group * batch_rows), group * padded(op.n));
  const std::int64_t l1_steps =
      op.elements(chip.l1_bytes / kDoubleBuffer / 2) / (longer_side * base_k);
  // CANN also limits the depth by a core's number of groups, though that has nothing to do with K.
  const std::int64_t groups_per_core = ceil_div(context.batches_per_core(), group);

  tiling.base_k = base_k;
  tiling.batch_l1 = tiling.batch_l0 = group;
  tiling.k_l1 = base_k * std::min({groups_per_core, std::max<std::int64_t>(l1_steps, 1),
                                   ceil_div(op.aligned(op.k), base_k)});
  set_l2_bypass(context, tiling, {op.m, op.n, *tiling.k_l1});
  return tiling;
}

}  // namespace

const AscendRule kMergeBatch{Strategy::merge_batch, cannot_run, not_worthwhile, tile};

}  // namespace batchmm::ascend
