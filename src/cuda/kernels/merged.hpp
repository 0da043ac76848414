// merge_batch. Many tiny matrices are one run of memory, so they move in whole vectors whatever
// their shape, and threads pick their elements from the copy in shared memory.
#pragma once

#include "cuda/kernels/items.hpp"
#include "cuda/kernels/output.hpp"

namespace batchmm::cuda {

/// One item's elements of A or B. Their copy keeps their strides and their place in a vector.
template <class T>
struct Span {
  BATCHMM_DEVICE Span(const Params& p, const Item& item, Operand operand)
      : first(p.data[operand] + item.offset[operand]),
        at(p.feed[operand].at + misalignment(first)),
        matrix_stride(static_cast<int>(p.group.stride[operand])),
        line_stride(static_cast<int>((operand == kA ? p.m : p.n).stride[operand])),
        k_stride(static_cast<int>(p.k.stride[operand])),
        lines(operand == kA ? item.rows : item.columns),
        bytes(kBytes<T> + (item.matrices - 1) * matrix_stride + (lines - 1) * line_stride +
              (p.chunk - 1) * k_stride) {}

  BATCHMM_DEVICE void start_copy() const {
    const int head = least(bytes, (kVectorBytes - misalignment(first)) % kVectorBytes);
    const int body = (bytes - head) & -kVectorBytes;
    for (int i = thread_index() * kVectorBytes; i < body; i += kThreads * kVectorBytes)
      copy_async<kVectorBytes>(at + head + i, first + head + i, kVectorBytes);
    // The elements before and after the whole vectors go singly.
    int i = thread_index() * kBytes<T>;
    if (i >= head) i += body;
    if (i >= bytes) return;
    if constexpr (sizeof(T) == 2) {
      store_shared(at + i, load_global<Stored<T, 1>>(first + i));
    } else {
      copy_async<kBytes<T>>(at + i, first + i, kBytes<T>);
    }
  }

  /// A line past the last reads the last, and its sums are dropped.
  [[nodiscard]] BATCHMM_DEVICE int line_at(int matrix, int line) const {
    return at + matrix * matrix_stride + least(line, lines - 1) * line_stride;
  }

  const char* first;
  int at, matrix_stride, line_stride, k_stride, lines, bytes;
};

/// A unit has four rows by four columns; two columns in f64. Neighbouring threads take neighbouring
/// rows, which spreads them over the banks.
template <class T>
BATCHMM_DEVICE void multiply_merged(const Params& p, const Item& item, const Unit& unit) {
  constexpr int kRows = 4;
  constexpr int kColumns = kVectorSums<T>;
  const Span<T> a(p, item, kA);
  const Span<T> b(p, item, kB);
  const int column = unit.column * kColumns;
  Pack<Sum<T>, kColumns> sums[kRows]{};
  BATCHMM_UNROLL(1)
  for (int k = 0; k < p.chunk; ++k) {
    Sum<T> b_row[kColumns];
    BATCHMM_UNROLL()
    for (int j = 0; j < kColumns; ++j)
      b_row[j] = shared_element<T>(b.line_at(unit.matrix, column + j) + k * b.k_stride);
    BATCHMM_UNROLL()
    for (int i = 0; i < kRows; ++i) {
      const int row = unit.row + i * p.units.rows.divisor;
      const Sum<T> factor = shared_element<T>(a.line_at(unit.matrix, row) + k * a.k_stride);
      BATCHMM_UNROLL()
      for (int j = 0; j < kColumns; ++j) sums[i].at[j] = std::fma(factor, b_row[j], sums[i].at[j]);
    }
  }
  BATCHMM_UNROLL()
  for (int i = 0; i < kRows; ++i) {
    const Run run{unit.matrix, unit.row + i * p.units.rows.divisor,   column, 0,
                  1,           least(kColumns, item.columns - column)};
    if (run.row >= item.rows) break;
    apply_epilogue<T, false>(p, item, run, sums[i]);
    const int at = staged_at<T>(p.staging, 0, run.matrix, run.row, column);
    BATCHMM_UNROLL()
    for (int j = 0; j < kColumns; ++j) {
      if (j < run.count) store_shared(at + j * kBytes<Sum<T>>, sums[i].at[j]);
    }
  }
}

/// The results are staged in C's own order.
template <class T>
BATCHMM_DEVICE void write_merged(const Params& p, const Item& item) {
  constexpr int kLength = kVectorSums<T>;
  const int size = p.output.is_wide[kC] ? kBytes<Sum<T>> : kBytes<T>;
  char* c = p.data[kC] + item.offset[kC];
  const int count = item.matrices * item.rows * item.columns;
  const int in_vectors = (misalignment(c) & (size * kLength - 1)) == 0 ? count & -kLength : 0;
  const auto write = [&]<int kCount>(int i) {
    store_results<T>(p, c + i * size,
                     load_shared<Pack<Sum<T>, kCount>>(staged_at<T>(p.staging, 0, 0, 0, i)));
  };
  for (int i = thread_index() * kLength; i < in_vectors; i += kThreads * kLength)
    write.template operator()<kLength>(i);
  for (int i = in_vectors + thread_index(); i < count; i += kThreads)
    write.template operator()<1>(i);
}

template <class T>
BATCHMM_KERNEL(kThreads, kPlainBlocks)
void merged(const BATCHMM_IN_PLACE Params p) {
  const ItemQueue queue(p);
  const auto fetch = [&](int index) {
    if (index == queue.size()) return;
    Span<T>(p, queue[index], kA).start_copy();
    Span<T>(p, queue[index], kB).start_copy();
    commit_copies();
  };
  fetch(0);
  for (int index = 0; index < queue.size(); ++index) {
    wait_for_copies<0>();
    barrier();
    queue.reach(index);
    const Item item = queue[index];
    for (int i = thread_index(); i < unit_count(p.units, item.matrices); i += kThreads)
      multiply_merged<T>(p, item, Unit(p.units, i));
    barrier();
    fetch(index + 1);
    write_merged<T>(p, queue[index]);
  }
}

}  // namespace batchmm::cuda
