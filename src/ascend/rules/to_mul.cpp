// K = 1 is an outer product: the vector cores scale B's row by each element of A's column.
#include "ascend/rules/rules.hpp"

namespace batchmm::ascend {
namespace {

// Two batches for each vector core of the 32-core part. CANN keeps the number on every chip.
constexpr std::int64_t kLeastBatches = 128;

Objection cannot_run(const Context& context) {
  const auto& [op, chip] = context;
  if (op.k != 1) return because("K is {}, not 1", op.k);
  if (auto objection = unmet(op, {Needs::paired, Needs::nd, Needs::no_bias, Needs::no_view}))
    return objection;
  if (op.output_element_bytes != op.element_bytes)
    return because("the output is wider than the inputs");
  const std::int64_t bytes = op.outer_product_bytes(op.aligned(op.m));
  if (bytes > chip.ub_bytes)
    return because("one batch needs {} bytes of UB's {}", bytes, chip.ub_bytes);
  return std::nullopt;
}

Objection not_worthwhile(const Context& context) {
  const Operation& op = context.op;
  const std::int64_t row_bytes = op.n * op.element_bytes;
  if (op.batches < kLeastBatches) return because("batch {} is below {}", op.batches, kLeastBatches);
  if (op.n == 1) return because("N is 1");
  if (row_bytes % kRegisterBytes == 0) {
    return because("rows of {} bytes are whole {}-byte registers, and need no special kernel",
                   row_bytes, kRegisterBytes);
  }
  if (row_bytes > kBlockBytes && row_bytes < kRegisterBytes) {
    return because(
        "rows of {} bytes are too long to share a register, above {}, and too short to fill its {}",
        row_bytes, kBlockBytes, kRegisterBytes);
  }
  return std::nullopt;
}

// The remainder, or a whole `divisor` in place of none.
std::int64_t last_part(std::int64_t count, std::int64_t divisor) {
  return (count + divisor - 1) % divisor + 1;
}

Tiling tile(const Context& context) {
  const auto& [op, chip] = context;
  const std::int64_t per_core = ceil_div(op.batches, chip.vector_cores);
  const std::int64_t per_round = std::min(per_core, chip.ub_bytes / op.outer_product_bytes());
  const std::int64_t last_round = last_part(per_core, per_round);
  const std::int64_t left_over = op.batches % (per_round * chip.vector_cores);

  Tiling tiling;
  tiling.key.batch_mode = BatchMode::outer_product;
  tiling.cores = chip.vector_cores;
  tiling.vec_batch_per_core = per_core;
  tiling.vec_batch_per_round = per_round;
  tiling.vec_last_round = last_round;
  tiling.vec_last_core = ceil_div(left_over, last_round) - 1;  // -1 when every core works.
  tiling.vec_last_core_batch = last_part(left_over, last_round);
  return tiling;
}

}  // namespace

const AscendRule kToMul{Strategy::to_mul, cannot_run, not_worthwhile, tile};

}  // namespace batchmm::ascend
