#include "ascend/kernel_params.hpp"

#include <algorithm>
#include <utility>

#include "ascend/schedule.hpp"

namespace batchmm::ascend {
namespace {

// The bias table is filled in pairs of blocks.
constexpr std::int64_t kBiasCopyBytes = 2 * kBlockBytes;

void describe_storage(OperandParams& params, const Plan& plan, Operand operand) {
  const Operation& op = plan.operation;
  const bool is_a = operand == kA;
  const Levels& levels = is_a ? op.a_levels : op.b_levels;
  params.lines = is_a ? op.m : op.n;
  // Not op.trans_a: merge_batch reads a transposed A of one row as an untransposed one.
  params.along_k = is_a ? !plan.tiling.key.trans_a : op.trans_b;
  params.nz = !is_a && op.options.b_nz;
  params.bypasses_l2 = (*plan.tiling.l2_bypass & (is_a ? 1 : 2)) != 0;

  const std::int64_t rows = params.along_k ? params.lines : op.k;
  const std::int64_t columns = params.along_k ? op.k : params.lines;
  const bool is_view = is_a ? op.a_is_view() && !op.copies_a() : op.b_is_view();
  params.row_stride = params.nz ? padded(rows) : columns * (is_view ? levels.back() : 1);
  const std::int64_t matrix =
      params.nz ? nz_elements(rows, columns, op.element_bytes) : columns * (is_view ? 1 : rows);
  std::int64_t stride = matrix;
  for (int level = kBatchLevels - 1; level >= 0; --level) {
    params.level_stride[level] = levels[level] > 1 ? stride : 0;
    stride *= levels[level];
  }
  const Setting& level = plan.tiling.bcast_level;
  const bool shared =
      level && levels[*level] == 1 && op.batches_inside(static_cast<int>(*level)) == 1;
  params.group_stride = plan.has_tiles() || shared ? 0 : matrix;
}

void cut_into_tiles(CubeParams& p, const Plan& plan) {
  constexpr std::int64_t kAlignedPartialRow = 32;
  const Tiling& tiling = plan.tiling;
  p.batch_l1 = p.batch_l0 = p.batch_out = 1;
  p.tiles = tile_deal(plan);
  p.share_m = share_m(tiling);
  p.share_n = share_n(tiling);
  p.tail_split_m = tail_split(plan).row;
  p.tail_split_n = tail_split(plan).column;
  if (!tiling.k_splits) return;
  p.k_per_core = slice_length(plan);
  p.partial_row = tiling.key.fixpipe == Fixpipe::to_memory ? 1 : kAlignedPartialRow;
  p.partial_size =
      round_up(*tiling.m_l1 * round_up(*tiling.n_l1, p.partial_row), kL2LineBytes / kSumBytes);
}

void cut_into_groups(CubeParams& p, const Plan& plan) {
  const Operation& op = plan.operation;
  const Tiling& tiling = plan.tiling;
  p.groups = batch_deal(plan);
  // iter_batch's group counts both halves of L1.
  const bool halves = plan.choice.strategy == Strategy::iter_batch;
  p.batch_l1 = halves ? ceil_div(*tiling.batch_l1, kDoubleBuffer) : *tiling.batch_l1;
  if (plan.is_merged()) {
    p.a.merged_lines = p.a.along_k ? op.m : padded(op.m);
    p.b.merged_lines = padded(op.n);
    p.batch_l0 = p.batch_out = p.batch_l1;
    return;
  }
  // Several batches share a load or a write only if each is one block of it.
  const bool one_block = p.a.block_lines >= op.m && p.b.block_lines >= op.n;
  p.batch_out =
      one_block ? std::min(tiling.batch_out.value_or(tiling.batch_l0.value_or(1)), p.batch_l1) : 1;
  p.batch_l0 = p.base_k >= op.k ? std::min(tiling.batch_l0.value_or(1), p.batch_out) : 1;
}

Slots spread_over(std::int64_t capacity, std::int64_t copies, std::int64_t alignment,
                  std::int64_t bytes) {
  return {0, std::max({round_down(capacity / copies, alignment), bytes, alignment}), bytes};
}

// What stays comes first. The copies of the rest lie far apart, and so in different banks.
void lay_out_l1(CubeParams& p, const Plan& plan) {
  const Resident resident = plan.tiling.key.resident;
  const std::array parts{std::pair(&p.a.l1, resident == Resident::a),
                         std::pair(&p.b.l1, resident == Resident::b),
                         std::pair(&p.bias_l1, resident == Resident::b)};
  std::int64_t next = 0;
  for (const auto& [slots, stays] : parts) {
    if (stays) slots->address = std::exchange(next, next + slots->bytes);
  }
  const std::int64_t stride =
      spread_over(plan.chip.l1_bytes - next, p.l1_buffers, kBlockBytes, 0).stride_bytes;
  for (const auto& [slots, stays] : parts) {
    if (!stays) *slots = {std::exchange(next, next + slots->bytes), stride, slots->bytes};
  }
}

void lay_out_buffers(CubeParams& p, const Plan& plan) {
  const Operation& op = plan.operation;
  const Tiling& tiling = plan.tiling;
  const Chip& chip = plan.chip;
  const auto lines = [](const OperandParams& operand, std::int64_t batches, std::int64_t each) {
    if (operand.merged_lines > 0) return padded(batches * operand.merged_lines);
    return each * (operand.group_stride != 0 ? batches : 1);
  };
  for (const auto& [operand, resident] : {std::pair(&p.a, Resident::a), {&p.b, Resident::b}}) {
    const std::int64_t depth = tiling.key.resident == resident ? padded(op.k) : p.k_l1;
    operand->l1.bytes = lines(*operand, p.batch_l1, operand->tile_lines) * depth * op.element_bytes;
    operand->l0.bytes =
        lines(*operand, p.batch_l0, operand->block_lines) * p.base_k * op.element_bytes;
  }
  if (op.has_bias) {
    const std::int64_t block_bytes =
        round_up(p.b.block_lines * op.bias_element_bytes, kBiasCopyBytes);
    const std::int64_t last_block = round_down(p.b.tile_lines - 1, p.b.block_lines);
    p.bias_l1.bytes =
        last_block * op.bias_element_bytes +
        round_up((p.b.tile_lines - last_block) * op.bias_element_bytes, kBiasCopyBytes);
    p.bias_table.bytes = block_bytes / op.bias_element_bytes * kSumBytes;
  }
  const std::int64_t results = p.batch_out * p.a.block_lines * p.b.block_lines;
  const std::int64_t sums =
      plan.is_merged() ? lines(p.a, p.batch_l0, 0) * lines(p.b, p.batch_l0, 0) : results;
  const std::int64_t handed =
      results * op.output_element_bytes / (p.route == Route::to_both_ubs ? 2 : 1);

  const auto doubled_if_room = [](bool room) { return room ? kDoubleBuffer : 1; };
  const bool l0_has_room = kDoubleBuffer * std::max(p.a.l0.bytes, p.b.l0.bytes) <= chip.l0_bytes &&
                           kDoubleBuffer * p.bias_table.bytes <= chip.bias_table_bytes;
  // Only the broadcast kernel of CANN's does without a second copy of L0.
  p.l0_buffers = static_cast<std::int32_t>(
      tiling.l0_buffers.value_or(doubled_if_room(l0_has_room || !tiling.bcast_level)));
  p.l1_buffers = static_cast<std::int32_t>(tiling.l1_buffers.value_or(kDoubleBuffer));
  p.l0c_buffers = static_cast<std::int32_t>(tiling.l0c_buffers.value_or(kDoubleBuffer));
  p.ub_buffers = static_cast<std::int32_t>(
      tiling.ub_buffers.value_or(doubled_if_room(kDoubleBuffer * handed <= chip.ub_bytes)));

  lay_out_l1(p, plan);
  for (Slots* slots : {&p.a.l0, &p.b.l0})
    *slots = spread_over(chip.l0_bytes, p.l0_buffers, kFractalBytes, slots->bytes);
  p.bias_table =
      spread_over(chip.bias_table_bytes, p.l0_buffers, kBiasCopyBytes, p.bias_table.bytes);
  p.l0c = spread_over(chip.l0c_bytes, p.l0c_buffers, kSumFractalBytes, sums * kSumBytes);
  if (p.route != Route::to_memory)
    p.ub = spread_over(chip.ub_bytes, p.ub_buffers, kBlockBytes, handed);
  if (p.k_per_core > 0) p.ub = {0, 0, chip.ub_bytes};
}

Route route_of(const Plan& plan) {
  if (plan.tiling.key.fixpipe == Fixpipe::to_memory || plan.tiling.k_splits)
    return Route::to_memory;
  // A whole tile of f32 may be more than one UB holds.
  return plan.has_tiles() && plan.operation.output_element_bytes == kSumBytes
             ? Route::to_both_ubs
             : Route::to_each_ub_in_turn;
}

}  // namespace

std::int64_t sum_length(const Plan& plan) {
  constexpr std::int64_t kShortPiece = 1024;
  constexpr std::int64_t kLongPiece = 8192;
  constexpr std::int64_t kLongestKInShortPieces = 1 << 28;
  const Operation& op = plan.operation;
  const Strategy strategy = plan.choice.strategy;
  if (!op.strict() || op.options.b_nz) return op.k;
  if (strategy == Strategy::stream_k) return kShortPiece;
  if (plan.tiling.key.fixpipe != Fixpipe::to_memory) return op.k;
  if (strategy == Strategy::asw_basic)
    return op.k > kLongestKInShortPieces ? kLongPiece : kShortPiece;
  if (strategy == Strategy::base && op.k > kLongPiece)
    return round_down(op.k / ceil_div(op.k, kLongPiece), kCube);
  return op.k;
}

CubeParams cube_params(const Plan& plan) {
  const Operation& op = plan.operation;
  const Tiling& tiling = plan.tiling;
  CubeParams p{};
  describe_storage(p.a, plan, kA);
  describe_storage(p.b, plan, kB);
  for (int level = 0; level < kBatchLevels; ++level)
    p.levels[level] = std::max(op.a_levels[level], op.b_levels[level]);
  p.k = op.k;
  p.k_l1 =
      padded(std::min(tiling.k_l1.value_or(op.k), tiling.k_splits ? slice_length(plan) : op.k));
  p.base_k = std::min(padded(*tiling.base_k), p.k_l1);
  p.sum_length = sum_length(plan);
  p.a.tile_lines = tiling.m_l1.value_or(padded(op.m));
  p.b.tile_lines = tiling.n_l1.value_or(padded(op.n));
  p.a.block_lines = std::min(tiling.base_m.value_or(p.a.tile_lines), p.a.tile_lines);
  p.b.block_lines = std::min(tiling.base_n.value_or(p.b.tile_lines), p.b.tile_lines);
  plan.has_tiles() ? cut_into_tiles(p, plan) : cut_into_groups(p, plan);

  p.bias = !op.has_bias                         ? TermType::none
           : op.bias_element_bytes == kSumBytes ? TermType::f32
                                                : TermType::as_inputs;
  p.bias_stride = op.batched_bias ? op.n : 0;
  p.route = route_of(plan);
  p.hf32 = op.element_bytes == 4 && op.options.hf32;
  lay_out_buffers(p, plan);
  // Without a second L0C, only the unit flag lets a write overlap the products.
  p.unit_flag = tiling.unit_flag.value_or(p.l0c_buffers == 1 && !plan.is_merged() ? 1 : 0) != 0;
  return p;
}

OuterProductParams outer_product_params(const Plan& plan) {
  // A row's stride must fit a byte, counted in blocks.
  constexpr std::int64_t kLongestRowBytes = 4096;
  // Brcb takes eight elements at a time, and a load ends on a whole block.
  constexpr std::int64_t kRowGranule = 16;
  const Operation& op = plan.operation;
  const std::int64_t ub = plan.chip.ub_bytes;
  OuterProductParams p{};
  p.groups = batch_deal(plan);
  p.m = op.m;
  p.n = op.n;
  p.pass_columns =
      std::min(op.n, op.elements(std::min(kLongestRowBytes, round_down(ub / 16, kBlockBytes))));
  const std::int64_t row_bytes = op.aligned(p.pass_columns) * op.element_bytes;
  const std::int64_t a_row_bytes = kDoubleBuffer * op.element_bytes + kBlockBytes;
  const std::int64_t room = ub - kRowGranule * a_row_bytes;
  const std::int64_t for_a_row = a_row_bytes + kDoubleBuffer * row_bytes;
  const std::int64_t for_b = kDoubleBuffer * row_bytes;
  p.pass_rows = std::min(op.m, (room - for_b) / for_a_row);
  // Two passes at least, so that one's load overlaps the other's store.
  p.pass_batches = std::clamp<std::int64_t>(room / (op.m * for_a_row + for_b), 1,
                                            ceil_div(p.groups.group, kDoubleBuffer));

  const std::int64_t rows = p.pass_batches * p.pass_rows;
  std::int64_t next = 0;
  const auto place = [&](std::int64_t bytes, std::int64_t copies) {
    return Slots{std::exchange(next, next + copies * bytes), copies > 1 ? bytes : 0, bytes};
  };
  p.a = place(round_up(rows, kRowGranule) * op.element_bytes, kDoubleBuffer);
  p.b = place(p.pass_batches * row_bytes, kDoubleBuffer);
  p.spread_a = place(round_up(rows, kRowGranule) * kBlockBytes, 1);
  p.c = place(rows * row_bytes, kDoubleBuffer);
  return p;
}

ZeroParams zero_params(const Plan& plan) {
  const BatchDeal elements = batch_deal(plan);
  const std::int64_t share_bytes = elements.group * plan.operation.output_element_bytes;
  return {elements, round_up(std::min({share_bytes, kEfficientTransferBytes, plan.chip.ub_bytes}),
                             kBlockBytes)};
}

}  // namespace batchmm::ascend
