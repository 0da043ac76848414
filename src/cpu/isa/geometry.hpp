// Sizes on which the kernels, the loop nests and the rules must agree.
#pragma once

#include <cstdint>

namespace batchmm::cpu {

// The order of summation (docs/numerics.md). Changing either constant changes results.
inline constexpr std::int64_t kSumBlock = 256;
inline constexpr std::int64_t kSumSpan = 16 * kSumBlock;

inline constexpr std::int64_t kCacheLine = 64;

/// x86-64's and then AArch64's, each in rising order of speed.
enum class Isa { portable, avx2, avx512, avx512_bf16, neon_careful, neon };

/// What an instruction set offers the kernels.
struct VectorUnit {
  int bytes;
  int registers;
  bool bf16_dot;
  bool joins_bf16;  ///< Two vectors are rounded to bf16 for the cost of one.
  bool free_masks;  ///< Loading part of a vector costs no more than loading all of it.
};

[[gnu::always_inline]] constexpr VectorUnit vector_unit(Isa isa) {
  if (isa >= Isa::neon_careful) return {16, 32, false, false, false};
  if (isa >= Isa::avx512) return {64, 32, isa == Isa::avx512_bf16, isa == Isa::avx512_bf16, true};
  if (isa == Isa::avx2) return {32, 16, false, true, false};
  // Without a vector FMA big tiles gain nothing, so this set claims few registers and stays small.
  return {16, 10, false, false, false};
}

inline constexpr int kMaxVectorBytes = 64;
// Four vectors by six rows keeps two FMA pipes busy on 10 loads per 24 multiply-adds.
inline constexpr int kUsualTileVectors = 4;
// Wider tiles are for a few rows, which they let read B in order.
inline constexpr int kMaxTileVectors = 8;
// Twelve sums hide the bf16 dot product's six cycles on two pipes. A tile one vector wide may have
// sixteen, since two tiles of eight would not.
inline constexpr int kMaxTileRows = 16;
inline constexpr int kMaxWideTileRows = 12;
// merge_batch keeps one vector of B and one index vector in registers for each step of K.
inline constexpr int kMaxMergeDepth = 8;
// A streaming tile prefetches a line for each row of A in so many steps.
inline constexpr int kStepsPerPrefetchOfA = 16;
// The last vector of a tile serves one, two or four rows.
inline constexpr int kFoldKinds = 3;
inline constexpr int kMaxLaneTileSide = 4;
// So many rows go to a dense column-major C as whole vectors.
inline constexpr int kMaxInterleavedRows = 4;

/// The stretches of A and B that merge_batch holds in registers and permutes.
struct MergeWindows {
  int a_vectors, b_vectors;
  int b_depth;  ///< How much of K one load of B's window serves.
};
/// Cheapest first.
inline constexpr MergeWindows kMergeWindows[] = {
    {1, 1, kMaxMergeDepth}, {1, 2, kMaxMergeDepth}, {2, 2, kMaxMergeDepth}, {1, 1, 2}, {2, 2, 2}};
inline constexpr int kMergeWindowKinds = sizeof kMergeWindows / sizeof kMergeWindows[0];

/// bf16 is summed in pairs, so an odd depth gains a zero; with the dot product a pair is one word.
[[gnu::always_inline]] constexpr std::int64_t word_count(std::int64_t depth, bool paired,
                                                         bool dot) {
  return dot ? (depth + 1) >> 1 : paired ? (depth + 1) & ~1 : depth;
}

/// The tallest tile that is `vectors` wide: its sums, a row of B, a value of A and a mask all stay
/// in registers.
[[gnu::always_inline]] constexpr int max_tile_rows(VectorUnit unit, int vectors) {
  const int rows = (unit.registers - vectors - 2) / vectors;
  const int limit = vectors == 1 ? kMaxTileRows : kMaxWideTileRows;
  return rows < limit ? rows : limit;
}

/// The same for a tile that transposes B as it goes: half the registers hold B, and a quarter are
/// needed to shuffle it.
[[gnu::always_inline]] constexpr int max_transposing_rows(VectorUnit unit) {
  return unit.registers / 4;
}

/// Its sums have the last quarter.
[[gnu::always_inline]] constexpr int max_transposing_vectors(VectorUnit unit, int rows) {
  const int vectors = max_transposing_rows(unit) / rows;
  return vectors < 3 ? vectors : 3;
}

/// Up to this many sums cannot keep two pipes busy, so a tile takes them from two matrices.
[[gnu::always_inline]] constexpr int max_stacked_rows(VectorUnit unit) {
  return max_transposing_rows(unit) - 1;
}

/// The most rows that may share a tile's last vector. The other vectors' words of A are blended for
/// it, so there must be others, and each row's part is at least a group of 16 bytes.
[[gnu::always_inline]] constexpr int max_fold(VectorUnit unit, int rows, int vectors) {
  return vectors > 1 && rows >= unit.bytes / 16 ? unit.bytes / 16 : 1;
}

/// A square of sums in lane form, and a row and a column of words, stay in registers.
[[gnu::always_inline]] constexpr int max_lane_tile_side(VectorUnit unit) {
  return unit.registers >= 32 ? kMaxLaneTileSide : unit.registers >= 16 ? 3 : 2;
}

}  // namespace batchmm::cpu
