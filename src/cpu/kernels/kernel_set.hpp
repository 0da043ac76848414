// The boundary at which templates stop. Loop nests are compiled once and reach the kernels of one
// instruction set and dtype through a KernelSet. All steps here are in bytes.
//
// A *word* is what one lane multiplies in one step: an f32 or f64 value, a 16-bit value widened to
// f32, or a pair of bf16 values where the CPU has their dot product.
#pragma once

#include <cstdint>

#include "batchmm/dtype.hpp"
#include "cpu/kernels/geometry.hpp"

namespace batchmm::cpu {

/// A batch of matrices. An absent one is all zeros.
struct Grid {
  char* data;
  std::int64_t batch, row, column;
};

struct Extents {
  std::int64_t batches, rows, columns;
};

/// C and the operands that are added on the way to it, all at the same origin.
struct Epilogue {
  Grid c, addend, bias;
  DType c_dtype, addend_dtype, bias_dtype;
  double alpha, beta;
};

/// Where a kernel puts its sums.
struct Destination {
  Grid grid;    ///< Contiguous along its rows.
  bool narrow;  ///< Round them to the inputs' 16-bit type.
};

/// Walks through runs of memory a few bytes at a time, so that a kernel can spread the prefetching
/// of what comes next over its arithmetic. Addresses are integers because they may be out of
/// bounds.
struct PrefetchCursor {
  std::uintptr_t at, run_end;
  std::int64_t step, run_bytes, run_stride;
};

inline constexpr std::uintptr_t kEndlessRun = UINTPTR_MAX;

/// One chunk of K for one block of C.
struct Sweep {
  Grid a;  ///< Words: `column` steps along K.
  Grid b;  ///< `row` steps along K. In packed strips, `column` times a first column finds a strip.
  std::int64_t batches;
  std::int64_t depth;  ///< In elements, and within one summation block.
  Grid resume;         ///< The block's sums so far; absent at its start.
  Grid carry;          ///< The sums of earlier blocks, to add at the end.
  Destination out;     ///< If absent, the sums go through `epilogue`.
  const Epilogue* epilogue;
  PrefetchCursor next_a, next_b;
  std::int64_t b_ahead;  ///< Transposing tiles prefetch this far ahead of their loads instead.
  bool b_dense;          ///< B has no gaps here, so it can be prefetched in the order of addresses.
};

/// The part of a sweep that has tiles of one shape.
struct TileRange {
  std::int64_t row, row_tiles;
  std::int64_t column, strips;
  int strip_vectors;
  int last_lanes;  ///< In the last vector of the last strip.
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
  Destination out;
  Extents extents;
  std::int64_t depth;
};

/// How one vector of dense output picks its operands out of windows of one or two vectors. Indices
/// count elements, but an f64 takes two lanes and counts as two.
struct MergeTables {
  std::int32_t a_index[kMaxVectorBytes / 4], b_index[kMaxVectorBytes / 4];
  std::int64_t matrices, rows;  ///< Per vector of output.
};

/// Dot products side by side: each lane works on one matrix of a batch.
struct LaneDots {
  Grid a, b;  ///< Both contiguous along K.
  Extents extents;
  std::int64_t depth;  ///< At most one summation block.
  std::int64_t a_ahead, b_ahead;
  Grid sums;
};

using TileKernel = void (*)(Sweep&, const TileRange&);
using PackKernel = void (*)(const Packing&);
using MergeKernel = void (*)(const Product&, const MergeTables&);

struct KernelSet {
  // Indexed by [vectors - 1][rows - 1].
  TileKernel word_tile[kMaxTileVectors][kMaxTileRows];       ///< B is words.
  TileKernel streaming_tile[kMaxTileVectors][kMaxTileRows];  ///< B is the caller's rows.
  TileKernel transposing_tile[kMaxTileRows];                 ///< B is the caller's columns.

  PackKernel pack_strips;             ///< From adjacent lines to strips.
  PackKernel pack_strips_transposed;  ///< From lines that are contiguous along K to strips.
  PackKernel pack_lines;              ///< From such lines to lines of words.

  MergeKernel merge[kMaxMergeDepth][kMergeWindowKinds];  ///< [depth - 1][kind]
  void (*outer_product)(const Product&);
  void (*lane_dots)(const LaneDots&);

  /// Adds each part to `total` in turn. All are runs of `length` sums.
  void (*accumulate)(char* total, const char* parts, std::int64_t part_step,
                     std::int64_t part_count, std::int64_t length);
  /// Takes sums to C. They are contiguous along their rows.
  void (*finish)(const Epilogue&, const Grid& sums, const Extents&);
};

/// Defined in src/cpu/isa/instantiate.cpp.
template <Isa, class Element>
const KernelSet& kernel_set();

}  // namespace batchmm::cpu
