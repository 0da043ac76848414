// What all chips of the DAV_3510 architecture have in common.
#pragma once

#include <cstdint>

#include "plan/indexing.hpp"

namespace batchmm::ascend {

/// The cube multiplies 16 x 16 x 16 in one beat, so extents are padded to this.
inline constexpr std::int64_t kCube = 16;
/// The smallest aligned unit of an on-chip buffer.
inline constexpr std::int64_t kBlockBytes = 32;
/// The cube accumulates in fp32, and the bias table holds fp32.
inline constexpr std::int64_t kSumBytes = 4;
/// A fractal of an operand has 16 rows of one block,
inline constexpr std::int64_t kFractalBytes = kCube * kBlockBytes;
/// and one of L0C has 16 rows of 16 sums.
inline constexpr std::int64_t kSumRowBytes = kCube * kSumBytes;
inline constexpr std::int64_t kSumFractalBytes = kCube * kSumRowBytes;
/// One half of a buffer fills while the other is used.
inline constexpr std::int64_t kDoubleBuffer = 2;
/// Four buffers, where they fit, let transfers run further ahead.
inline constexpr std::int64_t kQuadBuffer = 4;

/// Transfers get efficient with rows of this length,
inline constexpr std::int64_t kRowBytes = 128;
/// more so with a vector register's,
inline constexpr std::int64_t kRegisterBytes = 256;
/// and most with what CANN takes to be a line of L2.
inline constexpr std::int64_t kL2LineBytes = 512;
/// From this size one transfer into L1 uses the bandwidth well.
inline constexpr std::int64_t kEfficientTransferBytes = 48 << 10;
/// CANN assumes that about this many cube instructions fill the issue queue.
inline constexpr std::int64_t kIssueQueueDepth = 8;
/// An L1 tile holds at most this many blocks along K.
inline constexpr std::int64_t kMaxL1Steps = 4;
/// Products of fewer fractals that follow one another into the same sums need a barrier.
inline constexpr std::int64_t kSelfOrderingFractals = 10;
/// One transfer takes at most this many rows, or matrices,
inline constexpr std::int64_t kMaxTransferBlocks = 4095;
/// and a row has at most this many bytes.
inline constexpr std::int64_t kMaxTransferRowBytes = (1 << 21) - 1;
/// A copy into NZ makes strips of at most this many rows,
inline constexpr std::int64_t kMaxNzRows = 16384;
/// in matrices at most this far apart.
inline constexpr std::int64_t kMaxNzMatrixBytes = 65535 * kBlockBytes;
/// One load of L0 takes at most this many fractals along each axis.
inline constexpr std::int64_t kMaxLoadSteps = 255;
/// The most levels that a batch has.
inline constexpr int kBatchLevels = 4;
/// The side of the fp32 block that exactly fills the 950's L0C. CANN uses it on every chip.
inline constexpr std::int64_t kFullBlock = 256;
/// The height, in tiles, of the sliding window: a round of 32 cores then covers 4 x 8 tiles.
inline constexpr std::int64_t kWindowTiles = 4;

BATCHMM_HOST_DEVICE constexpr std::int64_t padded(std::int64_t extent) {
  return round_up(extent, kCube);
}

}  // namespace batchmm::ascend
