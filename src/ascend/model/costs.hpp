// How long each piece of work takes, in cycles. docs/profiling.md gives each constant's source.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "ascend/chips/hardware.hpp"

namespace batchmm::ascend::model {

/// The unit in which L2 holds and moves data.
inline constexpr std::int64_t kLineBytes = 128;
/// Device memory comes in huge pages.
inline constexpr std::int64_t kPageBytes = 2 << 20;
/// The instructions that wait for one pipe. A full queue holds up all later ones.
inline constexpr int kQueueDepth = 32;

/// Rows of equal length in GM.
struct Rows {
  double count;
  std::int64_t bytes;
  /// The starts of all rows, or-ed together: a row's start and the strides between rows.
  std::int64_t starts;

  /// The largest power of two, up to a line, on which every row starts.
  [[nodiscard]] std::int64_t alignment() const {
    return std::int64_t{1} << std::countr_zero(static_cast<std::uint64_t>(starts | kLineBytes));
  }
  /// How many edges between lines the average row crosses.
  [[nodiscard]] double crossings() const {
    return static_cast<double>(round_up(bytes, alignment()) - alignment()) / kLineBytes;
  }
  [[nodiscard]] double total_bytes() const { return count * static_cast<double>(bytes); }
};

/// A pipe is occupied for an instruction's cycles and may then start the next; the result comes a
/// latency later.
struct Costs {
  // Published rates, in bytes a cycle.
  static constexpr double kL0LoadRate = 256;
  static constexpr double kBiasLoadRate = 32;
  static constexpr double kFixpipeToUbRate = 128;
  static constexpr double kUbStoreRate = 42;

  // Read off published timings.
  static constexpr double kMmadLatency = 90;
  static constexpr double kMmadGap = 2;
  static constexpr double kL0LoadLatency = 27;
  static constexpr double kFlagLatency = 8;
  static constexpr double kShortestTransfer = 39;
  static constexpr double kLeastMemoryBurstBytes = 167;
  static constexpr double kVectorLatency = 25;

  // Assumed: no published timing shows them.
  static constexpr double kVectorGap = 2;
  static constexpr double kScalarAccess = 9;
  static constexpr double kCrossCoreLatency = 100;

  // Fitted by tests/calibration/calibrate.cpp.
  double launch = 2650;         ///< From the launch to a core's first instruction.
  double kernel_set_up = 1560;  ///< The scalar work before a kernel's first call.
  double issue = 6;             ///< The scalar work for one call.
  double l2_latency = 450;      ///< Of a read that hits.
  double memory_latency = 150;  ///< What a miss adds.
  double row = 0.29;            ///< Turning one row into fractals.
  double write_latency = 675;   ///< Until L2 has taken a write.
  double fixpipe_rate = 70;     ///< To GM, in bytes a cycle.
  double split_write = 2.6;     ///< For each line that an unaligned row of the fixpipe enters.
  double first_launch = 3650;   ///< What a kernel's first launch adds.
  double page_walk = 1000;      ///< On a first launch, a core's first read of each page.

  /// A beat is 16 x 16 by 16 of K in 16-bit types, by 8 in HF32, and by 1 in strict fp32.
  static double mmad(std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t element_bytes,
                     bool hf32) {
    const std::int64_t unit = kBlockBytes / element_bytes;
    const std::int64_t beats = ceil_div(k, unit) * (element_bytes == 4 && !hf32 ? unit : 1);
    return static_cast<double>(ceil_div(m, kCube) * ceil_div(n, kCube) * beats) + kMmadGap;
  }

  /// A core's own time for a read. Whole lines cross from L2, however little of one a row needs.
  [[nodiscard]] double read(const Rows& runs, double rows_converted, double l2_rate) const {
    const double line_bytes = runs.count * (1 + runs.crossings()) * kLineBytes;
    return std::max(kShortestTransfer, line_bytes / l2_rate + rows_converted * row);
  }

  [[nodiscard]] double fixpipe_to_gm(const Rows& rows) const {
    const double splits = rows.alignment() < kLineBytes ? rows.count * rows.crossings() : 0;
    return std::max(kShortestTransfer, drain(rows, fixpipe_rate) + splits * split_write);
  }

  /// The fixpipe reads whole rows of 16 sums, one a cycle at best.
  static double drain(const Rows& rows, double rate) {
    return std::max(rows.count, rows.total_bytes() / rate);
  }

  /// UB gives up whole blocks.
  static double ub_store(const Rows& rows) {
    return std::max(
        kShortestTransfer,
        rows.count * static_cast<double>(round_up(rows.bytes, kBlockBytes)) / kUbStoreRate);
  }
};

}  // namespace batchmm::ascend::model
