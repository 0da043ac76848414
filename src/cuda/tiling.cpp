#include "cuda/tiling.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/indexing.hpp"

namespace batchmm::cuda {
namespace {

// CUDA keeps this much of a multiprocessor's shared memory for each block.
constexpr std::int64_t kReservedBytes = 1024;

// Rows an odd number of accesses apart fall in different banks.
std::int64_t odd_multiple(std::int64_t bytes, std::int64_t access) {
  return round_up(bytes, access) | access;
}

// The greatest power of two, up to a vector, that divides the address of every line of every item.
// `inner` runs along the lines and is cut every `length` elements.
std::int64_t alignment(const Canonical& product, Operand operand, const void* data,
                       const Axis& inner, std::int64_t length) {
  std::int64_t strides = length < inner.extent ? length : 0;
  const auto add = [&](const Axis& axis) { strides |= &axis == &inner ? 0 : axis.stride[operand]; };
  add(product.m);
  add(product.n);
  std::ranges::for_each(product.batch, add);
  std::ranges::for_each(product.k, add);
  const std::uint64_t bits = reinterpret_cast<std::uintptr_t>(data) | kVectorBytes |
                             static_cast<std::uint64_t>(strides) * element_bytes(product, operand);
  return static_cast<std::int64_t>(bits & -bits);
}

// A thread's unit loads four 16-bit elements at a time, so lines of no more need no wider slots.
std::int64_t widest_access(const Canonical& product, const Tiling& tiling, Operand operand) {
  const std::int64_t length = lies_along_k(product, operand) ? tiling.chunk : tiling.width(operand);
  const bool is_short =
      !tiling.uses_tensor_cores() && element_bytes(product, operand) == 2 && length <= 4;
  return is_short ? kVectorBytes / 2 : kVectorBytes;
}

// In proportion to the bytes, with at least one for each operand that streams.
std::int64_t warps_for_a(const Tiling& tiling, const std::array<Geometry::Slots, 2>& slots) {
  constexpr std::int64_t kWarps = kThreads / kWarp;
  if (tiling.resident) return tiling.resident == kA ? 0 : kWarps;
  const std::int64_t both = slots[kA].slot_bytes + slots[kB].slot_bytes;
  return std::clamp<std::int64_t>((kWarps * slots[kA].slot_bytes + both / 2) / both, 1, kWarps - 1);
}

Geometry::Slots stepped_slots(const Canonical& product, const Tiling& tiling, Operand operand) {
  Geometry::Slots slots{.along_k = lies_along_k(product, operand)};
  slots.matrices = product.inner_batch().stride[operand] == 0 ? 1 : tiling.matrices;
  slots.lines = slots.along_k ? tiling.width(operand) : tiling.chunk;
  slots.filled_bytes =
      (slots.along_k ? tiling.chunk : tiling.width(operand)) * element_bytes(product, operand);
  const std::int64_t access = widest_access(product, tiling, operand);
  slots.line_bytes = odd_multiple(slots.filled_bytes, access);
  slots.matrix_bytes = odd_multiple(slots.lines * slots.line_bytes, access);
  slots.slot_bytes = round_up(slots.matrices * slots.matrix_bytes, kVectorBytes);
  return slots;
}

Geometry::Slots merged_slots(const Canonical& product, const Tiling& tiling, Operand operand) {
  const std::int64_t elements =
      1 + (tiling.matrices - 1) * product.inner_batch().stride[operand] +
      (tiling.width(operand) - 1) * product.free_axis(operand).stride[operand] +
      (tiling.chunk - 1) * product.inner_k().stride[operand];
  const std::int64_t bytes = elements * element_bytes(product, operand);
  return {.filled_bytes = bytes, .slot_bytes = round_up(bytes, kVectorBytes) + kVectorBytes};
}

}  // namespace

bool lies_along_k(const Canonical& product, Operand operand) {
  const auto distance = [&](const Axis& axis) {
    return axis.stride[operand] == 0 ? INT64_MAX : std::abs(axis.stride[operand]);
  };
  return distance(product.inner_k()) <= distance(product.free_axis(operand));
}

UnitShape::UnitShape(Kernel kernel, const Canonical& product) {
  const std::int64_t vector = kVectorBytes / size_of(sum_dtype(product));
  if (kernel == Kernel::merged) {
    rows = 4;
    columns = vector;
  } else if (kernel >= Kernel::warp_16x16) {
    rows = columns = kernel == Kernel::warp_16x16 ? 16 : 32;
    depth = 16;
    lanes = kWarp;
  } else if (kernel >= Kernel::thread_4x4) {
    rows = kernel == Kernel::thread_4x4 ? 4 : 8;
    columns = 4;
    depth = vector;
  }
}

Geometry::Geometry(const Canonical& product, const Tiling& tiling)
    : kernel(tiling.kernel),
      unit(kernel, product),
      groups(ceil_div(product.inner_batch().extent, tiling.matrices)),
      row_tiles(ceil_div(product.m.extent, tiling.rows)),
      column_tiles(ceil_div(product.n.extent, tiling.columns)),
      chunks(tiling.has_steps() ? ceil_div(product.inner_k().extent, tiling.chunk) : 1),
      steps(tiling.has_steps() ? product.depth / product.inner_k().extent * chunks : 1),
      items(product.batches / std::max<std::int64_t>(product.inner_batch().extent, 1) * groups *
            row_tiles * column_tiles * tiling.splits),
      row_units(ceil_div(tiling.rows, unit.rows)),
      column_units(ceil_div(tiling.columns, unit.columns)) {
  if (kernel == Kernel::elementwise) return;
  for (const Operand operand : {kA, kB}) {
    if (kernel == Kernel::reduce) break;
    Slots& own = slots.at(operand);
    own = (tiling.has_steps() ? stepped_slots : merged_slots)(product, tiling, operand);
    own.at = shared_bytes;
    shared_bytes +=
        own.slot_bytes * (!tiling.has_steps() || tiling.resident == operand ? steps : kStages);
  }
  if (tiling.has_steps()) a_warps = warps_for_a(tiling, slots);
  staging_at = shared_bytes;
  staged_row = tiling.columns * size_of(sum_dtype(product));
  staged_matrix = tiling.rows * staged_row;
  if (kernel != Kernel::merged) {
    // Four lanes of a warp's unit stage two vectors of a row.
    staged_row = odd_multiple(staged_row, (tiling.uses_tensor_cores() ? 2 : 1) * kVectorBytes);
    staged_matrix = odd_multiple(tiling.rows * staged_row, kVectorBytes);
  }
  staged_slice = odd_multiple(tiling.matrices * staged_matrix, kVectorBytes);
  shared_bytes += tiling.slices * staged_slice;
}

std::int64_t Geometry::blocks_together(const Gpu& gpu) const {
  return std::min<std::int64_t>(
      kernel < Kernel::thread_4x4 ? kPlainBlocks : kTileBlocks,
      (gpu.shared_bytes + kReservedBytes) / (round_up(shared_bytes, 128) + kReservedBytes));
}

std::int64_t Geometry::blocks(const Gpu& gpu) const {
  return std::min(items, gpu.multiprocessors * blocks_together(gpu));
}

Pieces::Pieces(const Canonical& product, const Tiling& tiling, Operand operand, const void* data) {
  const bool along_k = lies_along_k(product, operand);
  const Axis& inner = along_k ? product.inner_k() : product.free_axis(operand);
  contiguous = is_contiguous(inner, operand);
  bytes = contiguous ? alignment(product, operand, data, inner,
                                 along_k ? tiling.chunk : tiling.width(operand))
                     : element_bytes(product, operand);
  const std::int64_t widest = widest_access(product, tiling, operand);
  realigns = contiguous && bytes == 2 && widest == kVectorBytes;
  bytes = realigns ? kVectorBytes : std::min(bytes, widest);
}

std::int64_t run_length(const Canonical& product, Kernel kernel) {
  return kVectorBytes /
         size_of(kernel == Kernel::elementwise ? input_dtype(product) : sum_dtype(product));
}

bool writes_vectors(const Canonical& product, const Tiling& tiling, const void* c) {
  const std::int64_t length = run_length(product, tiling.kernel);
  return product.n.stride[kC] == 1 && product.n.extent % length == 0 &&
         tiling.columns % length == 0 &&
         alignment(product, kC, c, product.n, tiling.columns) >=
             std::min<std::int64_t>(kVectorBytes, length * element_bytes(product, kC));
}

}  // namespace batchmm::cuda
