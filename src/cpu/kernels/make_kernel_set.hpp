// The one list of kernels.
#pragma once

#include "cpu/kernels/across_batch.hpp"
#include "cpu/kernels/convert.hpp"
#include "cpu/kernels/finish.hpp"
#include "cpu/kernels/lanes.hpp"
#include "cpu/kernels/merge.hpp"
#include "cpu/kernels/outer_product.hpp"
#include "cpu/kernels/pack.hpp"
#include "cpu/kernels/streaming_tile.hpp"
#include "cpu/kernels/transposing_tile.hpp"
#include "cpu/kernels/word_tile.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

template <class F>
constexpr void add_tiles(KernelSet& set) {
  count_to<kMaxTileVectors>([&]<int Vectors>() {
    count_to<max_tile_rows(kUnit, Vectors)>([&]<int Rows>() {
      count_to<kFoldKinds>([&]<int Kind>() {
        constexpr int kFold = 1 << (Kind - 1);
        if constexpr (kFold <= max_fold(kUnit, Rows, Vectors)) {
          set.word_tile[Kind - 1][Vectors - 1][Rows - 1] =
              word_tile<F, Rows, Vectors, kFold, false>;
          if constexpr (F::kDot) {
            set.pairing_tile[Kind - 1][Vectors - 1][Rows - 1] =
                word_tile<F, Rows, Vectors, kFold, true>;
          }
        }
      });
    });
  });
  count_to<max_tile_rows(kUnit, 1)>(
      [&]<int Rows>() { set.streaming_tile[Rows - 1] = streaming_tile<F, Rows>; });
  count_to<max_stacked_rows(kUnit)>(
      [&]<int Rows>() { set.stacked_tile[Rows - 1] = stacked_tile<F, Rows>; });
  count_to<max_transposing_rows(kUnit)>([&]<int Rows>() {
    count_to<max_transposing_vectors(kUnit, Rows)>([&]<int Vectors>() {
      set.transposing_tile[Vectors - 1][Rows - 1] = transposing_tile<F, Rows, Vectors>;
    });
  });
}

template <class Element>
constexpr KernelSet make_kernel_set() {
  using F = Format<Element>;
  KernelSet set{};
  add_tiles<F>(set);
  count_to<kMaxMergeDepth>([&]<int Depth>() {
    count_to<kMergeWindowKinds>(
        [&]<int Kind>() { set.merge[Depth - 1][Kind - 1] = merge<F, Depth, Kind - 1>; });
  });
  set.pack_strips = pack_strips<F>;
  set.pack_strips_transposed = pack_strips_transposed<F>;
  set.pack_lines = pack_lines<F>;
  set.outer_product = outer_product<F>;
  set.across_batch = across_batch<F>;
  set.lanes = make_lane_kernels<F>();
  if constexpr (F::kDot) set.widening_lanes = make_lane_kernels<Format<Element, false>>();
  set.accumulate = accumulate<typename F::Sums>;
  if constexpr (F::kNarrow) set.convert = convert<F>;
  set.finish = finish<F>;
  return set;
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
