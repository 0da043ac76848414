// What the host tells a kernel. Every stride and offset here is in bytes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "problem/operand.hpp"

namespace batchmm::cuda {

inline constexpr int kThreads = 256;  ///< In a block.
inline constexpr int kWarp = 32;
inline constexpr int kVectorBytes = 16;  ///< The widest access of one thread.
/// While one step is multiplied, two more are on their way. That covers the latency of memory.
inline constexpr int kStages = 3;
inline constexpr int kMaxOuterLoops = 30;

enum class Kernel {
  elementwise,
  reduce,
  merged,
  // The tile kernel, by who multiplies one unit of C, and by that unit's rows and columns.
  thread_4x4,
  thread_8x4,
  warp_16x16,
  warp_32x32,
};

/// The compiler leaves registers for this many blocks on a multiprocessor: of the tile kernel, and
/// of any other.
inline constexpr int kTileBlocks = 2;
inline constexpr int kPlainBlocks = 4;

/// Divides by multiplying, which is exact while dividend times divisor is below 2^31.
struct Divider {
  Divider() = default;
  explicit Divider(std::int64_t by)
      : divisor(static_cast<int>(by)),
        reciprocal(static_cast<std::uint32_t>((std::int64_t{INT32_MAX} + by) / by)) {}

  int divisor;
  std::uint32_t reciprocal;  ///< 2^31 / divisor, rounded up.
};

/// A run of a block's threads, laid over places in lines in matrices. Each keeps its place and
/// steps through the lines, or through the matrices if the threads cover a whole one. A step then
/// costs a few additions, where a flat index would cost two divisions and three wide
/// multiplications.
struct Crew {
  Crew() = default;
  Crew(std::int64_t places_in_line, std::int64_t lines_in_matrix, int first = 0,
       int threads = kThreads)
      : first_thread(first),
        places(std::min<std::int64_t>(places_in_line, threads)),
        lines(std::min<std::int64_t>(lines_in_matrix, threads / places.divisor)),
        line_step(lines.divisor < lines_in_matrix ? lines.divisor : 0),
        matrix_step(line_step == 0 ? threads / places.divisor / lines.divisor : 0),
        step(line_step + matrix_step) {}

  int first_thread;
  Divider places, lines;       ///< The threads along each.
  int line_step, matrix_step;  ///< One of them is 0.
  Divider step;                ///< The other.
};

struct Loop {
  std::int64_t extent;
  std::int64_t stride[kOperandCount];
};

/// What a block takes on at one time: the same tile of C in a run of matrices.
struct alignas(kVectorBytes) Item {
  std::int64_t offset[kOperandCount];
  int first_step, steps;  ///< A step is one chunk of K.
  int matrices, rows, columns;
};
/// Shared memory starts with the items that the block will take next.
inline constexpr int kQueuedItems = 32;
inline constexpr int kQueueBytes = kQueuedItems * sizeof(Item);

/// How one step of A or B lies in a slot of shared memory, and how it gets there. A line is a run
/// of elements along K, or else along the operand's other axis.
struct Feed {
  int at, slot_bytes;
  int matrix_bytes;  ///< 0 if the matrices of an item share one.
  int line_bytes;
  bool along_k;
  bool resident;  ///< It has a slot for every step, and stays until an item needs another.
  bool realigns;  ///< Its lines are aligned to two bytes only, which no asynchronous copy takes.
  int piece_bytes;
  int pieces;  ///< In a line.
  int threads;
  Crew crew;
  int slot_step;  ///< One step of the crew, in the slot.
  std::int64_t step, piece_stride, line_stride, chunk_stride;
  const char *begin, *end;  ///< Of the whole tensor.
};

/// An item is cut into units, each for one thread or one warp. The slices of a unit share out K.
struct Units {
  Divider columns, rows, slices;
};

/// Where sums wait in shared memory, so that C can be written in order.
struct Staging {
  int at, slice_bytes, matrix_bytes, row_bytes;
};

/// Where the elementwise kernel finds its sums.
enum class Source {
  zero,
  product,  ///< K is 1.
  stored,   ///< A holds them.
};

struct Output {
  double alpha, beta;
  float alpha_f32, beta_f32;  ///< A GPU converts from f64 slowly.
  bool has_addend, has_bias;
  bool is_plain;                ///< It has neither, and each sum has one slice.
  bool is_wide[kOperandCount];  ///< It has the type of the sums, not that of the inputs.
  /// A thread's run of elements is one aligned vector of a row. Otherwise it goes down a column.
  bool by_vectors;
  int run_rows;  ///< Down a column, a run's elements are this many rows apart.
  Crew crew;
  std::int64_t step;  ///< One step of the crew, in C.
};

struct Params {
  char* data[kOperandCount];
  Loop group;  ///< The innermost batch axis.
  Loop m, n, k;

  int matrices, rows, columns;  ///< Of a whole item.
  int chunk, last_chunk;
  std::int64_t groups, row_tiles, column_tiles, window;
  int chunks, steps;                  ///< Of K; of K and the summed axes together.
  std::int64_t splits, split_stride;  ///< Each share of the steps writes a C of its own.
  std::int64_t items;

  Source source;
  Feed feed[2];
  int a_threads;  ///< These first ones fetch each step of A, and the others that of B.
  Units units;
  Staging staging;
  Output output;

  int batch_loops, summed_loops;
  Loop outer[kMaxOuterLoops];  ///< The other batch axes, then the summed ones.
};

}  // namespace batchmm::cuda
