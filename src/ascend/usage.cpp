#include "ascend/usage.hpp"

#include <algorithm>

namespace batchmm::ascend {
namespace {

struct Bytes {
  std::int64_t l1 = 0, l0a = 0, l0b = 0, l0c = 0, ub = 0;
};

// One copy of each operand of the cube, for one block of one batch.
Bytes block_bytes(const Operation& op, const Tiling& tiling) {
  const std::int64_t m = std::min(*tiling.base_m, padded(op.m));
  const std::int64_t n = std::min(*tiling.base_n, padded(op.n));
  const std::int64_t k_bytes = padded(std::min(*tiling.base_k, op.k)) * op.element_bytes;
  return {.l0a = m * k_bytes, .l0b = n * k_bytes, .l0c = m * n * kSumBytes};
}

// With a second copy, which only the broadcast kernel does without if there is no room for it.
std::int64_t rotating(const Plan& plan, std::int64_t bytes, std::int64_t capacity) {
  return plan.tiling.bcast_level && kDoubleBuffer * bytes > capacity ? bytes
                                                                     : kDoubleBuffer * bytes;
}

Bytes tiled(const Plan& plan) {
  const Operation& op = plan.operation;
  const Tiling& tiling = plan.tiling;
  const Bytes block = block_bytes(op, tiling);
  const std::int64_t buffers = *tiling.l1_buffers;
  const std::int64_t k_bytes = padded(std::min(*tiling.k_l1, op.k)) * op.element_bytes;
  const bool keeps_b = tiling.key.resident == Resident::b;
  const std::int64_t a =
      tiling.key.resident == Resident::a ? op.a_bytes() : buffers * *tiling.m_l1 * k_bytes;
  const std::int64_t b = keeps_b ? op.b_bytes() : buffers * *tiling.n_l1 * k_bytes;
  const std::int64_t bias =
      op.has_bias ? (keeps_b ? 1 : kDoubleBuffer) * *tiling.n_l1 * op.bias_element_bytes : 0;
  // After a split of K, two vector cores for each slice share a tile's rows, and read every slice.
  const std::int64_t slices = tiling.k_splits.value_or(0);
  const std::int64_t ub =
      slices > 0 ? slices * ceil_div(*tiling.m_l1, 2 * slices) * *tiling.n_l1 * kSumBytes : 0;
  return {a + b + bias, kDoubleBuffer * block.l0a, kDoubleBuffer * block.l0b,
          *tiling.l0c_buffers * block.l0c, ub};
}

Bytes merged(const Operation& op, const Tiling& tiling) {
  const std::int64_t rows = padded(*tiling.batch_l0 * (tiling.key.trans_a ? padded(op.m) : op.m));
  const std::int64_t columns = *tiling.batch_l0 * padded(op.n);
  const auto doubled = [&](std::int64_t k) {
    return kDoubleBuffer * padded(std::min(k, op.k)) * op.element_bytes;
  };
  return {(rows + columns) * doubled(*tiling.k_l1), rows * doubled(*tiling.base_k),
          columns * doubled(*tiling.base_k), kDoubleBuffer * rows * columns * kSumBytes};
}

Bytes grouped(const Plan& plan) {
  const Operation& op = plan.operation;
  const Tiling& tiling = plan.tiling;
  const bool shares =
      tiling.bcast_level && op.batches_inside(static_cast<int>(*tiling.bcast_level)) == 1;
  const auto copies = [&](BatchMode sharing) {
    return shares && tiling.key.batch_mode == sharing ? 1 : *tiling.batch_l1;
  };
  const std::int64_t group = copies(BatchMode::groups_sharing_a) * op.a_bytes() +
                             copies(BatchMode::groups_sharing_b) * op.b_bytes();
  const Bytes block = block_bytes(op, tiling);
  const auto operand = [&](std::int64_t bytes) {
    return rotating(plan, *tiling.batch_l0 * bytes, plan.chip.l0_bytes);
  };
  const std::int64_t sums = *tiling.batch_l0 * block.l0c;
  return {
      kDoubleBuffer * (group + op.bias_bytes()), operand(block.l0a), operand(block.l0b),
      kDoubleBuffer * sums,
      tiling.key.fixpipe == Fixpipe::to_memory ? 0 : sums / kSumBytes * op.output_element_bytes};
}

// batch_l1 already counts both halves of L1.
Bytes library_grouped(const Operation& op, const Tiling& tiling) {
  const Bytes block = block_bytes(op, tiling);
  return {*tiling.batch_l1 * op.input_bytes(), kDoubleBuffer * block.l0a, kDoubleBuffer * block.l0b,
          *tiling.batch_out * block.l0c};
}

Bytes bytes_of(const Plan& plan) {
  switch (plan.choice.strategy) {
    case Strategy::k_zero: return {};
    case Strategy::to_mul:
      return {.ub = *plan.tiling.vec_batch_per_round * plan.operation.outer_product_bytes()};
    case Strategy::merge_batch: return merged(plan.operation, plan.tiling);
    case Strategy::iter_batch_broadcast:
    case Strategy::iter_batch_basic: return grouped(plan);
    case Strategy::iter_batch: return library_grouped(plan.operation, plan.tiling);
    default: return tiled(plan);
  }
}

}  // namespace

std::array<BufferUse, 6> buffer_use(const Plan& plan) {
  const Bytes bytes = bytes_of(plan);
  const Chip& chip = plan.chip;
  const Operation& op = plan.operation;
  const std::int64_t bias_entries = op.has_bias ? std::min(*plan.tiling.base_n, padded(op.n)) : 0;
  return {{{"L1", bytes.l1, chip.l1_bytes},
           {"L0A", bytes.l0a, chip.l0_bytes},
           {"L0B", bytes.l0b, chip.l0_bytes},
           {"L0C", bytes.l0c, chip.l0c_bytes},
           {"UB", bytes.ub, chip.ub_bytes},
           {"BT", rotating(plan, bias_entries * kSumBytes, chip.bias_table_bytes),
            chip.bias_table_bytes}}};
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
  memory_us = static_cast<double>(op.footprint()) /
              (core_cycles_per_us * static_cast<double>(chip.memory_bytes_per_cycle));
}

}  // namespace batchmm::ascend
