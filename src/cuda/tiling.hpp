// How one launch cuts a product up, and all that follows from that.
#pragma once

#include <array>
#include <optional>

#include "cuda/gpu.hpp"
#include "cuda/kernels/params.hpp"
#include "problem/canonical.hpp"

namespace batchmm::cuda {

struct Tiling {
  Kernel kernel = Kernel::elementwise;
  Source source = Source::zero;
  std::int64_t matrices = 1, rows = 1, columns = 1;  ///< Of an item.
  std::int64_t chunk = 1;                            ///< Of K, in a step.
  std::int64_t slices = 1;                           ///< Threads or warps that share a unit's K.
  std::int64_t splits = 1;                           ///< Blocks that share an item's K.
  std::optional<Operand> resident = std::nullopt;

  [[nodiscard]] bool has_steps() const { return kernel >= Kernel::thread_4x4; }
  [[nodiscard]] bool uses_tensor_cores() const { return kernel >= Kernel::warp_16x16; }
  /// An item's rows of A, or its columns of B.
  [[nodiscard]] std::int64_t width(Operand operand) const { return operand == kA ? rows : columns; }
};

/// B's, since a pass that finishes sums has those in A.
inline DType input_dtype(const Canonical& product) { return product.arithmetic.dtype[kB]; }
inline DType sum_dtype(const Canonical& product) {
  return input_dtype(product) == DType::f64 ? DType::f64 : DType::f32;
}
inline std::int64_t element_bytes(const Canonical& product, Operand operand) {
  return size_of(product.arithmetic.dtype[operand]);
}
inline std::int64_t output_elements(const Canonical& product) {
  return product.batches * product.m.extent * product.n.extent;
}

/// Whether A or B is best read in lines along K.
bool lies_along_k(const Canonical& product, Operand operand);

/// The part of an item that one thread or warp computes.
struct UnitShape {
  UnitShape(Kernel kernel, const Canonical& product);

  std::int64_t rows = 1, columns = 1;
  std::int64_t depth = 1;  ///< Of K, at a time.
  std::int64_t lanes = 1;
};

/// The counts, and the layout of shared memory, in bytes. Params describes them.
struct Geometry {
  Geometry(const Canonical& product, const Tiling& tiling);

  /// How many run side by side on a multiprocessor; 0 if even one does not fit.
  [[nodiscard]] std::int64_t blocks_together(const Gpu& gpu) const;
  [[nodiscard]] std::int64_t blocks(const Gpu& gpu) const;

  struct Slots {
    bool along_k = false;
    std::int64_t matrices = 0, lines = 0;
    std::int64_t filled_bytes = 0;  ///< Of a line.
    std::int64_t line_bytes = 0, matrix_bytes = 0, slot_bytes = 0, at = 0;
  };

  Kernel kernel;
  UnitShape unit;
  std::int64_t groups, row_tiles, column_tiles, chunks, steps, items;
  std::int64_t row_units, column_units;
  std::array<Slots, 2> slots;
  std::int64_t a_warps = 0;  ///< Those that fetch A; the others fetch B.
  std::int64_t staging_at = 0, staged_row = 0, staged_matrix = 0, staged_slice = 0;
  std::int64_t shared_bytes = kQueueBytes;
};

/// How the tile kernel copies an operand's lines.
struct Pieces {
  Pieces(const Canonical& product, const Tiling& tiling, Operand operand, const void* data);

  bool contiguous, realigns;
  std::int64_t bytes;
};

/// The elements in a thread's run of C.
std::int64_t run_length(const Canonical& product, Kernel kernel);
/// Whether every run can be one aligned vector.
bool writes_vectors(const Canonical& product, const Tiling& tiling, const void* c);

}  // namespace batchmm::cuda
