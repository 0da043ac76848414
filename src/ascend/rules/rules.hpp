// Each strategy's rule is defined in the file of its name; the two full loads share one.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "ascend/operation.hpp"
#include "ascend/tiling.hpp"
#include "plan/walk.hpp"

namespace batchmm::ascend {

struct Context {
  const Operation& op;
  const Chip& chip;

  [[nodiscard]] std::int64_t batches_per_core() const {
    return ceil_div(op.batches, chip.cube_cores);
  }

  /// A tiling that launches every cube core, and whose key has the operands' transposes.
  [[nodiscard]] Tiling cube_tiling(Api api, BatchMode batch_mode = BatchMode::plain) const {
    Tiling tiling;
    tiling.key = {
        .api = api, .trans_a = op.trans_a, .trans_b = op.trans_b, .batch_mode = batch_mode};
    tiling.cores = chip.cube_cores;
    return tiling;
  }

  /// The tensor library's kernels are the default wherever there are any.
  [[nodiscard]] bool has_tensor_api() const {
    return !op.options.legacy_api && !chip.is_reserved();
  }
  /// The general ones among them read no pair of views, nor sum long fp32 products in pieces.
  [[nodiscard]] bool needs_fallback_kernel() const {
    constexpr std::int64_t kLongestUnbrokenSum = 1024;
    return !has_tensor_api() || (op.a_is_view() && op.b_is_view()) ||
           (op.strict() && !op.options.b_nz && op.k > kLongestUnbrokenSum);
  }
};

using AscendRule = Rule<Context, Tiling>;

extern const AscendRule kKZero, kToMul, kStreamK, kMergeBatch, kIterBatchBroadcast, kIterBatchBasic,
    kIterBatch, kAFullLoad, kBFullLoad, kAswBasic, kBase;

/// What a kernel may require of its operands.
enum class Needs { k, paired, nd, no_f32_nz, no_bias, unbatched_bias, no_view };

/// The first of `needs` that the operands do not meet.
Objection unmet(const Operation& op, std::initializer_list<Needs> needs);
/// The same for a need of CANN's kernel that batchmm's does not have, so that it can be forced.
Objection beyond_cann(const Operation& op, Needs need);

}  // namespace batchmm::ascend
