// An Ascend chip is data: the planner knows nothing else about it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "batchmm/record.hpp"

namespace batchmm::ascend {

/// The defaults are the 950PR's. Buffers are per core.
struct Chip {
  std::string name = "950pr";
  std::string note;  ///< What in the description is derived or assumed.
  std::int64_t cube_cores = 32;
  std::int64_t vector_cores = 64;
  std::int64_t clock_mhz = 1650;
  std::int64_t memory_bytes_per_cycle = 31;  ///< For each cube core.
  std::int64_t l2_bytes_per_cycle = 100;     ///< Likewise.
  std::int64_t l2_bytes = 128 << 20;         ///< Shared.
  std::int64_t l1_bytes = 512 << 10;
  std::int64_t l0_bytes = 64 << 10;  ///< Each of L0A and L0B.
  std::int64_t l0c_bytes = 256 << 10;
  std::int64_t ub_bytes = 248 << 10;
  std::int64_t bias_table_bytes = 4 << 10;
  std::int64_t default_block_m = 256;
  std::int64_t default_block_n = 256;
  std::int64_t reserved_platform = 0;  ///< 1 if the cube lists an s8s4 multiply.

  [[nodiscard]] bool is_reserved() const { return reserved_platform != 0; }
  /// Results can leave the cube through a pair of vector cores.
  [[nodiscard]] bool has_vector_pairs() const { return vector_cores == 2 * cube_cores; }
};

std::span<const Chip> built_in_chips();
/// Null if there is none. Letter case and '_' for '-' do not matter, as in CANN's "950PR_9589".
const Chip* find_chip(std::string_view name);

Record describe(const Chip& chip);
/// Throws Error, naming the field, for a description that makes no sense.
Chip make_chip(const Record& description);

}  // namespace batchmm::ascend
