#include "ascend/rules/batch_groups.hpp"

namespace batchmm::ascend {

Objection cannot_group(const Context& context) {
  const auto& [op, chip] = context;
  if (op.batches <= chip.cube_cores)
    return because("batch {} is not above {} cores", op.batches, chip.cube_cores);
  if (l1_batches(context, op.input_bytes()) == 0) {
    return because("one batch's inputs, {} bytes, are above half of L1, {}", op.input_bytes(),
                   chip.l1_bytes / kDoubleBuffer);
  }
  return std::nullopt;
}

std::int64_t l0_batches(const Context& context) {
  const auto& [op, chip] = context;
  return std::min(chip.l0_bytes / (kDoubleBuffer * std::max(op.a_bytes(), op.b_bytes())),
                  chip.l0c_bytes / (kDoubleBuffer * op.sum_bytes()));
}

std::int64_t l1_batches(const Context& context, std::int64_t bytes) {
  return context.chip.l1_bytes / (kDoubleBuffer * bytes);
}

Objection not_whole(const Context& context) {
  const auto& [op, chip] = context;
  const std::int64_t half_l0 = chip.l0_bytes / kDoubleBuffer;
  const std::int64_t half_l0c = chip.l0c_bytes / kDoubleBuffer;
  if (op.a_bytes() > half_l0)
    return because("one A, {} bytes, is above half of L0A, {}", op.a_bytes(), half_l0);
  if (op.b_bytes() > half_l0)
    return because("one B, {} bytes, is above half of L0B, {}", op.b_bytes(), half_l0);
  if (op.sum_bytes() > half_l0c)
    return because("one C, {} bytes, is above half of L0C, {}", op.sum_bytes(), half_l0c);
  return std::nullopt;
}

Objection cut_and_uneven(const Context& context, const Objection& cut, std::int64_t group,
                         std::int64_t planned) {
  constexpr double kLeastUse = 0.8;  // CANN's empirical margin.
  if (!cut) return std::nullopt;
  const auto& [op, chip] = context;
  const std::int64_t busiest_core = ceil_div(ceil_div(op.batches, group), chip.cube_cores) * group;
  const double use = static_cast<double>(op.batches) / chip.cube_cores / busiest_core;
  if (use >= kLeastUse) return std::nullopt;
  return cut->and_then(planned == group
                           ? because(", and groups of {} use the cores {}%, below {}%", group,
                                     100 * use, 100 * kLeastUse)
                           : because(", and the largest group that fits, {}, would use the cores "
                                     "{}%, below {}% (it would run groups of {})",
                                     group, 100 * use, 100 * kLeastUse, planned));
}

void set_group_block(const Context& context, Tiling& tiling, bool whole) {
  const auto& [op, chip] = context;
  std::int64_t m = padded(op.m);
  std::int64_t n = padded(op.n);
  std::int64_t k = padded(op.k);
  if (!whole) {
    const std::int64_t half_l0 = op.elements(chip.l0_bytes / kDoubleBuffer);
    const std::int64_t half_l0c = chip.l0c_bytes / kDoubleBuffer / kSumBytes;
    // The shortest axis stays whole if it can.
    if (std::min(m, n) <= k) k = std::clamp<std::int64_t>(half_l0 / std::min(m, n), 1, k);
    m = std::min(m, half_l0 / k);
    n = std::min(n, half_l0 / k);
    if (op.has_bias) n = std::min(n, chip.bias_table_bytes / kDoubleBuffer / kSumBytes);
    std::int64_t& larger = m >= n ? m : n;
    larger = std::min(larger, half_l0c / std::max<std::int64_t>(std::min(m, n), 1));
  }
  tiling.base_m = std::max(kCube, round_down(m, kCube));
  tiling.base_n = std::max(kCube, round_down(n, kCube));
  tiling.base_k = std::max(kCube, round_down(k, kCube));
}

std::int64_t largest_divisor(std::int64_t number, std::int64_t limit) {
  std::int64_t divisor = std::clamp<std::int64_t>(limit, 1, number);
  while (number % divisor != 0) --divisor;
  return divisor;
}

}  // namespace batchmm::ascend
