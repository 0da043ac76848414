// The boundary at which templates stop. Loop nests are compiled once and reach the kernels of one
// instruction set and dtype through a KernelSet. All steps here are in bytes.
//
// A *word* is what one lane multiplies in one step: an f32 or f64 value, a 16-bit value widened to
// f32, or a pair of bf16 values where the CPU has their dot product.
#pragma once

#include <cstdint>

#include "batchmm/dtype.hpp"
#include "cpu/isa/geometry.hpp"

namespace batchmm::cpu {

/// A batch of matrices. An absent one is all zeros.
struct Grid {
  char* data;
  std::int64_t batch, row, column;
};

struct Extents {
  std::int64_t batches, rows, columns;

  bool operator==(const Extents&) const = default;
};

/// Where a kernel puts its sums.
struct Destination {
  Grid grid;
  bool narrow;  ///< Round them to the inputs' 16-bit type.
};

/// The addend or the bias, and what it is multiplied by.
struct Term {
  Grid grid;
  bool narrow;  ///< Its elements have the inputs' 16-bit type.
  double factor;
};

/// C and what happens on the way to it, all at the same origin.
struct Epilogue {
  Destination c;
  double alpha;
  Term terms[2];
};

/// Walks through runs of memory a few bytes at a time, so that a kernel can spread the prefetching
/// of what comes next over its arithmetic. Addresses are integers because they may be out of
/// bounds.
struct PrefetchCursor {
  std::uintptr_t at, run_end;
  std::int64_t step, run_bytes, run_stride;
};

inline constexpr std::uintptr_t kEndlessRun = UINTPTR_MAX;

/// For tiles that read the caller's B once. They prefetch a fixed distance ahead of each load.
struct Stream {
  std::int64_t b_ahead;

  // Along rows:
  std::int64_t pass_depth;  ///< An even number.
  std::int64_t together;    ///< Matrices.
  Grid parked;              ///< Room for their sums.

  // Along columns:
  std::int64_t column_bytes, column_bytes_left;  ///< Over all of K, and from this chunk on.
  bool
      in_order;  ///< B has no gaps, and is prefetched in the order of its addresses, as suits DRAM.
};

/// One chunk of K for one block of C.
struct Sweep {
  Grid a;  ///< Words: `column` steps along K.
  Grid b;  ///< `row` steps along K. In packed strips, `column` times a first column finds a strip.
  std::int64_t depth;  ///< In elements, and within one summation block.
  Grid carry;          ///< The sums of earlier blocks, to add at the end; rows of whole vectors.
  /// Contiguous along its rows, as the epilogue's terms then are. If absent, finish() writes C.
  Destination out;
  const Epilogue* epilogue;  ///< Null if the sums go out as they are.
  PrefetchCursor next_a, next_b;
  bool
      prefetches_straight;  ///< Both have one endless run, and B's may take a strip's width a step.
  std::int64_t c_ahead;     ///< Word tiles prefetch this far ahead of their output, unless it is 0.
  Stream stream;
};

/// The part of a sweep that has tiles of one shape.
struct TileRange {
  std::int64_t batch, batch_end;
  std::int64_t row, row_end;
  std::int64_t column, column_end;
};

/// Turns a block of A or B into words. A *line* is a row of A or a column of B.
struct Packing {
  Grid from;  ///< `row` steps along K, `column` from line to line.
  Grid to;    ///< Likewise; across strips, `column` is as in Sweep::b.
  std::int64_t batches, lines, depth;
  std::int64_t strip_vectors;
};

/// A product with the same extents for each matrix of a batch.
struct Product {
  Grid a, b;
  Destination out;  ///< Contiguous along its rows.
  Extents extents;
  std::int64_t depth;
};

/// How one vector of dense output picks its operands out of windows of one or two vectors. Indices
/// count elements, but an f64 takes two lanes and counts as two.
struct MergeTables {
  std::int32_t a_index[kMaxVectorBytes / 4], b_index[kMaxVectorBytes / 4];
  std::int64_t matrices, rows;  ///< Per vector of output.
};

/// Up to one vector of adjacent elements from each lane's A or B, and a later one to prefetch.
struct LaneSquare {
  std::int64_t from, next_from;
  std::int64_t elements;
};

/// In lane form. The rows of `sums` are dense.
struct LaneProduct {
  Grid a, b, sums;
  std::int64_t depth;
  bool resumes;
};

struct LaneKernels {
  /// Appends the words of each square to `to`. Every lane has a valid offset from `first`.
  void (*to_lanes)(const char* first, const std::int64_t* lane_offsets, const LaneSquare* begin,
                   const LaneSquare* end, char* to);
  /// [rows - 1][columns - 1]
  void (*tile[kMaxLaneTileSide][kMaxLaneTileSide])(const LaneProduct&, std::int64_t row,
                                                   std::int64_t column);
  /// Reads whole squares of sums.
  void (*from_lanes)(const char* sums, std::int64_t count, std::int64_t lanes, const Destination&);
};

using TileKernel = void (*)(Sweep&, const TileRange&);
using PackKernel = void (*)(const Packing&);
using MergeKernel = void (*)(const Product&, const MergeTables&);

struct KernelSet {
  /// B is words. [log2(fold)][vectors - 1][rows - 1]
  TileKernel word_tile[kFoldKinds][kMaxTileVectors][kMaxTileRows];
  /// The same for the caller's rows, where words are pairs.
  TileKernel pairing_tile[kFoldKinds][kMaxTileVectors][kMaxTileRows];
  /// B is the caller's rows, and the range has all its columns. [rows - 1]
  TileKernel streaming_tile[kMaxTileRows];
  /// The same for one vector of columns, and two matrices at once. [rows - 1]
  TileKernel stacked_tile[kMaxTileRows];
  /// B is the caller's columns. [vectors - 1][rows - 1]
  TileKernel transposing_tile[kMaxTileVectors][kMaxTileRows];

  PackKernel pack_strips;             ///< From adjacent lines to strips.
  PackKernel pack_strips_transposed;  ///< From lines that are contiguous along K to strips.
  PackKernel pack_lines;              ///< From such lines to lines of words.

  MergeKernel merge[kMaxMergeDepth][kMergeWindowKinds];  ///< [depth - 1][kind]
  void (*outer_product)(const Product&);
  void (*across_batch)(const Product&);
  LaneKernels lanes;
  LaneKernels widening_lanes;  ///< Where words are pairs: the same on single elements.

  /// Adds each part to `total` in turn. All are runs of `length` sums.
  void (*accumulate)(char* total, const char* parts, std::int64_t part_step,
                     std::int64_t part_count, std::int64_t length);
  /// Between adjacent sums and adjacent elements.
  void (*convert)(const char* from, char* to, std::int64_t count, bool narrows);
  /// Takes sums to C. They are contiguous along their rows.
  void (*finish)(const Epilogue&, const Grid& sums, const Extents&);
};

/// Defined in src/cpu/kernels/instantiate.cpp.
template <Isa, class Element>
const KernelSet& kernel_set();

}  // namespace batchmm::cpu
