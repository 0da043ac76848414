#include "ascend/usage.hpp"

#include <algorithm>

#include "ascend/kernel_params.hpp"

namespace batchmm::ascend {

BufferUses buffer_use(const Plan& plan) {
  const Chip& chip = plan.chip;
  BufferUses uses{{{"L1", 0, chip.l1_bytes},
                   {"L0A", 0, chip.l0_bytes},
                   {"L0B", 0, chip.l0_bytes},
                   {"L0C", 0, chip.l0c_bytes},
                   {"UB", 0, chip.ub_bytes},
                   {"BT", 0, chip.bias_table_bytes}}};
  const auto add = [&](CoreBuffer buffer, const Slots& slots, std::int64_t copies) {
    uses[buffer].bytes += slots.bytes * (slots.stride_bytes == 0 ? 1 : copies);
  };
  if (plan.choice.strategy == Strategy::k_zero) {
    uses[kUb].bytes = zero_params(plan).ub_bytes;
  } else if (plan.choice.strategy == Strategy::to_mul) {
    const OuterProductParams p = outer_product_params(plan);
    for (const Slots& slots : {p.a, p.b, p.spread_a, p.c}) add(kUb, slots, kDoubleBuffer);
  } else {
    const CubeParams p = cube_params(plan);
    for (const Slots& slots : {p.a.l1, p.b.l1, p.bias_l1}) add(kL1, slots, p.l1_buffers);
    add(kL0a, p.a.l0, p.l0_buffers);
    add(kL0b, p.b.l0, p.l0_buffers);
    add(kL0c, p.l0c, p.l0c_buffers);
    add(kUb, p.ub, p.ub_buffers);
    add(kBiasTable, p.bias_table, p.l0_buffers);
  }
  return uses;
}

std::optional<CoreBuffer> buffer_beyond_one_call(const Plan& plan) {
  if (!plan.uses_cube()) return std::nullopt;
  const CubeParams p = cube_params(plan);
  const Operation& op = plan.operation;
  for (const auto& [operand, l0] : {std::pair(&p.a, kL0a), {&p.b, kL0b}}) {
    const bool merged = operand->merged_lines > 0;
    const std::int64_t width =
        merged ? padded(p.batch_l0 * operand->merged_lines) : operand->block_lines;
    const std::int64_t depth = operand->l0.bytes / op.element_bytes / width;
    if (std::max(width, depth) > op.elements(kMaxLoadSteps * kBlockBytes)) return l0;

    const std::int64_t lines = merged ? width : operand->tile_lines;
    const std::int64_t rows =
        operand->along_k ? lines : operand->l1.bytes / op.element_bytes / lines;
    const std::int64_t matrices = operand->group_stride != 0 ? p.batch_l1 : 1;
    if (rows > kMaxNzRows || matrices > kMaxTransferBlocks ||
        operand->l1.bytes / matrices > kMaxNzMatrixBytes)
      return kL1;
  }
  if (p.batch_out > 1 && p.l0c.bytes / p.batch_out > UINT16_MAX * kSumRowBytes) return kL0c;
  return std::nullopt;
}

Roofline::Roofline(const Plan& plan) {
  const Operation& op = plan.operation;
  const Chip& chip = plan.chip;
  // A beat is 16 x 16 by 16 of K in 16-bit types, by 8 in HF32, and by 1 in strict fp32.
  const std::int64_t k_per_beat = op.strict() ? 1 : op.elements(kBlockBytes);
  const auto tiles =
      static_cast<double>(op.batches * ceil_div(op.m, kCube) * ceil_div(op.n, kCube));
  const double beats = plan.uses_cube() ? tiles * static_cast<double>(op.aligned(op.k)) /
                                              static_cast<double>(k_per_beat)
                                        : 0;
  const auto core_cycles_per_us = static_cast<double>(chip.cube_cores * chip.clock_mhz);
  compute_us = beats / core_cycles_per_us;
  const std::int64_t kept =
      std::min(op.batches * op.m * op.n * op.output_element_bytes, chip.l2_bytes);
  memory_us = static_cast<double>(op.footprint() - kept) /
              (core_cycles_per_us * static_cast<double>(chip.memory_bytes_per_cycle));
}

}  // namespace batchmm::ascend
