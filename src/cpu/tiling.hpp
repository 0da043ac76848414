// What the rules decide and the loop nests obey.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cpu/isa/geometry.hpp"
#include "plan/indexing.hpp"
#include "problem/canonical.hpp"

namespace batchmm::cpu {

/// How an operand reaches the register tiles.
enum class Feed {
  in_place,  ///< Its elements already are words.
  paired,    ///< B only: the same, but that rows of bf16 are paired in registers.
  streamed,  ///< B only: a few rows at a time are read from end to end, and made words on the way.
  transposed,  ///< B only: columns are transposed in registers.
  packed,      ///< Each block is copied to words before use.
  resident,    ///< Packed for all of K, and kept for as long as the next task needs the same block.
  prepacked,   ///< B only: the caller packed it beforehand.
};

inline bool is_in_strips(Feed b_feed) { return b_feed >= Feed::packed; }

/// The loop nest that runs a strategy.
enum class Nest {
  epilogue,      ///< No sums at all.
  outer,         ///< Rows of C as multiples of one row of B.
  merged,        ///< Rows or matrices side by side in a vector.
  batch_lanes,   ///< One matrix in each lane.
  across_batch,  ///< The same, where they lie so in memory.
  blocks,        ///< Register tiles over blocks of C.
  spans,         ///< The same, with spans of K dealt to threads.
  span_lanes,    ///< Spans dealt to threads, and their blocks to lanes.
  integers,      ///< Rows of C, in plain loops.
};

/// A *task* is one block of C, or up to `batch_block` whole matrices, summed over all of K in
/// *chunks* of one summation block.
struct Tiling {
  Nest nest = Nest::blocks;
  std::int64_t threads = 1;
  std::int64_t batch_block = 1;  ///< In Nest::spans, blocks of K stand for the matrices.
  std::int64_t m_block = 1;
  std::int64_t n_block = 1;
  /// If the threads do not divide the batch, these last matrices may be cut into smaller blocks.
  struct {
    std::int64_t matrices = 0, m_block = 1, n_block = 1;
  } tail = {};
  std::int64_t k_block =
      kSumBlock;  ///< A streamed B is read in passes of this many rows, an even number,
  std::int64_t matrices_together = 1;  ///< and this many matrices take turns with theirs.
  std::int64_t strip_vectors = 1;      ///< The widest register tile.
  std::int64_t window = 1;             ///< In blocks of M; see window_order().
  bool interleave = false;             ///< Threads take turns through the tasks, not runs of them.
  bool strip_by_strip = false;         ///< Tiles go down each strip of B, not along rows of C.
  bool stacks = false;                 ///< A streaming tile takes two matrices at once.
  bool folds = false;  ///< Rows share a tile's last vector, if that is at most half full.
  Feed a_feed = Feed::packed;
  Feed b_feed = Feed::packed;
  std::int64_t vector_matrices = 1;  ///< Nest::merged: matrices in a vector of output,
  std::int64_t vector_rows = 1;      ///< and rows of each,
  int merge_windows = 0;             ///< read through this entry of kMergeWindows.

  void take_one_matrix() {
    batch_block = matrices_together = 1;
    stacks = false;
  }

  [[nodiscard]] bool has_tiles() const { return nest == Nest::blocks || nest == Nest::spans; }
  [[nodiscard]] bool splits_k() const { return nest == Nest::spans || nest == Nest::span_lanes; }
  [[nodiscard]] Feed feed(Operand operand) const { return operand == kA ? a_feed : b_feed; }
  [[nodiscard]] std::int64_t block(Operand operand) const {
    return operand == kA ? m_block : n_block;
  }
};

/// The sizes of one dtype on one instruction set. Words are explained in kernel_set.hpp.
struct WordFormat {
  WordFormat(Isa isa, DType dtype)
      : unit(vector_unit(isa)),
        element_bytes(size_of(dtype)),
        word_bytes(dtype == DType::f64 ? 8 : 4),
        lanes(dtype == DType::f64 ? unit.bytes / 8 : unit.bytes / 4),
        paired(dtype == DType::bf16),
        dot(paired && unit.bf16_dot) {}

  [[nodiscard]] std::int64_t words(std::int64_t depth) const {
    return word_count(depth, paired, dot);
  }
  [[nodiscard]] std::int64_t vectors(std::int64_t columns) const {
    return (columns + lanes - 1) >> std::countr_zero<std::uint64_t>(lanes);
  }
  /// How many rows could share the last vector of so many columns.
  [[nodiscard]] std::int64_t fold(std::int64_t columns) const {
    const std::int64_t last = columns - (vectors(columns) - 1) * lanes;
    return std::min<std::int64_t>(4 * last <= lanes   ? 4
                                  : 2 * last <= lanes ? 2
                                                      : 1,
                                  unit.bytes / 16);
  }
  /// Independent sums that keep two multiply-add pipes busy.
  [[nodiscard]] std::int64_t chains() const { return dot ? 12 : 8; }
  /// Elements along K in one vector of words.
  [[nodiscard]] std::int64_t vector_depth() const { return dot ? 2 * lanes : lanes; }
  /// Whether lines of the caller's that run along K, or across it, can be read as words.
  [[nodiscard]] bool is_words(bool along_k) const {
    return element_bytes == word_bytes || (dot && along_k);
  }
  /// The strips of a prepacked B, which suit tiles of any height.
  [[nodiscard]] std::int64_t prepacked_vectors() const {
    return unit.registers < 32 ? 2 : kUsualTileVectors;
  }

  VectorUnit unit;
  std::int64_t element_bytes;
  std::int64_t word_bytes;  ///< Also the size of a sum.
  std::int64_t lanes;
  bool paired, dot;
};

/// How A or B lies in memory, as far as reading it is concerned.
struct Storage {
  Storage(const Canonical& product, Operand operand);

  bool along_k;  ///< Read it along K, not across its lines.
  bool
      unit_stride;  ///< Elements are adjacent in that direction. Otherwise they are gathered first.
  bool flat_k = true;  ///< One stride walks the summed batch axes and K.
  bool whole_chunks;   ///< Or at least each chunk. Otherwise, too, elements are gathered.

  [[nodiscard]] bool is_direct() const { return unit_stride && whole_chunks; }
};

}  // namespace batchmm::cpu
