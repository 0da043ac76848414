// Kernels that multiply no matrices, and run at the speed of memory.
#pragma once

#include "cuda/kernels/items.hpp"
#include "cuda/kernels/output.hpp"

namespace batchmm::cuda {

/// Brings an item's column of A or row of B nearer, so that no store waits for memory.
template <class T>
BATCHMM_DEVICE void prefetch_factors(const Params& p, const Item& item, Operand operand) {
  constexpr int kSector = 32 / kBytes<T>;
  const int sectors = ((operand == kA ? item.rows : item.columns) + kSector - 1) / kSector;
  for (int i = thread_index(); i < item.matrices * sectors; i += kThreads) {
    const int place = i % sectors * kSector;
    const Run first{i / sectors, operand == kA ? place : 0, operand == kA ? 0 : place, 0, 0, 1};
    prefetch(Places(p, item, operand, first).first);
  }
}

/// k_zero and to_mul, and the passes before and after cuBLAS.
template <class T>
BATCHMM_KERNEL(kThreads, kPlainBlocks)
void elementwise(const BATCHMM_IN_PLACE Params p) {
  constexpr int kLength = kVectorBytes / kBytes<T>;
  const ItemQueue queue(p);
  for (int index = 0; index < queue.size(); ++index) {
    queue.reach(index);
    const Item item = queue[index];
    barrier();
    if (p.source == Source::product && index + 1 < queue.size()) {
      prefetch_factors<T>(p, queue[index + 1], kA);
      prefetch_factors<T>(p, queue[index + 1], kB);
    }
    write_item<T, kLength>(p, item, [&](const Run& run, auto /*is_plain*/) {
      if (p.source == Source::stored) return load_run<Sum<T>, kLength>(Places(p, item, kA, run));
      Pack<Sum<T>, kLength> sums{};
      if (p.source == Source::product) {
        const auto a = load_run<T, kLength>(Places(p, item, kA, run));
        const auto b = load_run<T, kLength>(Places(p, item, kB, run));
        BATCHMM_UNROLL()
        for (int i = 0; i < kLength; ++i) sums.at[i] = std::fma(a.at[i], b.at[i], sums.at[i]);
      }
      return sums;
    });
  }
}

/// The end of stream_k. A holds each split's sums, along K. A unit is one element, and each of its
/// slices adds its splits in order, so that timing never decides the result.
template <class T>
BATCHMM_KERNEL(kThreads, kPlainBlocks)
void reduce(const BATCHMM_IN_PLACE Params p) {
  const ItemQueue queue(p);
  for (int index = 0; index < queue.size(); ++index) {
    queue.reach(index);
    const Item item = queue[index];
    for (int i = thread_index(); i < unit_count(p.units, item.matrices); i += kThreads) {
      const Unit unit(p.units, i);
      if (unit.row >= item.rows || unit.column >= item.columns) continue;
      const char* first = Places(p, item, kA, {unit.matrix, unit.row, unit.column, 0, 0, 1}).first;
      Sum<T> sum = 0;
      BATCHMM_UNROLL(8)
      for (int split = unit.slice; split < p.k.extent; split += p.units.slices.divisor)
        sum += load_global<Sum<T>>(first + times(split, p.k.stride[kA]));
      store_shared(staged_at<T>(p.staging, unit.slice, unit.matrix, unit.row, unit.column), sum);
    }
    barrier();
    write_staged<T>(p, item);
    barrier();
  }
}

}  // namespace batchmm::cuda
