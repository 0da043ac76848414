// The fields of a tiling that the caller has set.
#pragma once

#include "ascend/tiling.hpp"
#include "batchmm/record.hpp"

namespace batchmm::ascend {

struct Overrides {
  Overrides() = default;
  /// Throws Error for a name that cannot be set, or a value out of its range.
  explicit Overrides(const Record& fields);

  [[nodiscard]] bool empty() const;
  /// The fields that are set; the inverse of the constructor.
  [[nodiscard]] Record record() const;
  /// Takes the fields that `other` sets.
  void take(const Overrides& other);

  Setting base_m, base_n, base_k, k_l1;
  Setting l1_buffers, l0_buffers, l0c_buffers, ub_buffers;
  Setting batch_l1, batch_l0, batch_out, k_splits, tail_split_m, tail_split_n;
  Setting tile_order, window, core_m, core_n;
  Setting cores, unit_flag, fixpipe, l2_bypass, fold_batch;
};

/// Throws Error, listing what can be set, if `strategy` has no use for one of the fields.
void require_settable(const Overrides& overrides, Strategy strategy);

}  // namespace batchmm::ascend
