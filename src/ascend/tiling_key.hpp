// The number by which a plan selects its kernel.
#pragma once

#include <cstdint>
#include <optional>

#include "batchmm/options.hpp"

namespace batchmm::ascend {

enum class Api { high_level, basic, tensor };
enum class BatchMode {
  plain,
  groups,
  outer_product,
  merged,
  fused,
  broadcast,
  groups_sharing_a,
  groups_sharing_b
};
enum class Compute { ordinary, split_k, zero_fill };
enum class Resident { none, a, b, both };
/// How results leave L0C.
enum class Fixpipe { to_memory, one_vector_core, two_vector_cores };

struct TilingKey {
  Api api = Api::basic;
  bool trans_a = false;
  bool trans_b = false;
  BatchMode batch_mode = BatchMode::plain;
  Compute compute = Compute::ordinary;
  Resident resident = Resident::none;
  Fixpipe fixpipe = Fixpipe::to_memory;

  bool operator==(const TilingKey&) const = default;

  [[nodiscard]] std::int64_t encode() const;
  /// Throws Error, naming the field, for a number that is no key.
  static TilingKey decode(std::int64_t key);

  /// Empty if the planner never gives this key.
  [[nodiscard]] std::optional<Strategy> strategy() const;
};

}  // namespace batchmm::ascend
