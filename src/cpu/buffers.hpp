// The layout of one thread's scratch.
#pragma once

#include <array>
#include <cstdint>

#include "cpu/tiling.hpp"

namespace batchmm::cpu {

inline constexpr std::int64_t kMaxScratchBytes = 16 << 20;

/// All members are in bytes; those named `_at` are offsets into the scratch.
struct Buffers {
  Buffers() = default;
  Buffers(const Canonical& product, const WordFormat& format, const Tiling& tiling);

  struct Input {
    std::int64_t gathered_at = 0;
    std::int64_t packed_at = 0;
    std::int64_t packed_step = 0;    ///< A only: between its lines, or between its steps of K.
    std::int64_t packed_matrix = 0;  ///< One chunk of one matrix.
    std::int64_t packed_chunk = 0;   ///< One chunk of one task.
  };
  std::array<Input, 2> input;

  std::int64_t sums_row = 0;
  std::int64_t sums = 0;  ///< One task's sums. Each buffer below holds that, or several times that.
  std::int64_t block_sums_at = 0;
  std::int64_t group_sums_at = 0;  ///< Nest::spans: those of each block that is taken at once.
  std::int64_t span_sums_at = 0;
  std::int64_t total_sums_at = 0;
  std::int64_t lane_sums_at = 0;     ///< One matrix of sums in lane form.
  std::int64_t spans_per_round = 1;  ///< A count: the span sums that a thread can hold.

  std::int64_t bytes = 0;
};

}  // namespace batchmm::cpu
