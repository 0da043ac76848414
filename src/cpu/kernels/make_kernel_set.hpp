// The one list of kernels.
#pragma once

#include <utility>

#include "cpu/kernels/finish.hpp"
#include "cpu/kernels/lane_dots.hpp"
#include "cpu/kernels/merge.hpp"
#include "cpu/kernels/outer_product.hpp"
#include "cpu/kernels/pack.hpp"
#include "cpu/kernels/tile_kernels.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

/// Calls `function.operator()<N>()` for N from 1 to Last.
template <int Last>
constexpr void count_to(auto function) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (function.template operator()<I + 1>(), ...);
  }(std::make_integer_sequence<int, Last>{});
}

template <class Element>
constexpr KernelSet make_kernel_set() {
  using F = Format<Element>;
  KernelSet set{};
  count_to<kMaxTileVectors>([&]<int Vectors>() {
    count_to<max_tile_rows(kUnit, Vectors)>([&]<int Rows>() {
      set.word_tile[Vectors - 1][Rows - 1] = word_tile<F, Rows, Vectors>;
      set.streaming_tile[Vectors - 1][Rows - 1] = streaming_tile<F, Rows, Vectors>;
    });
  });
  count_to<max_transposing_rows(kUnit)>(
      [&]<int Rows>() { set.transposing_tile[Rows - 1] = transposing_tile<F, Rows>; });
  count_to<kMaxMergeDepth>([&]<int Depth>() {
    count_to<kMergeWindowKinds>(
        [&]<int Kind>() { set.merge[Depth - 1][Kind - 1] = merge<F, Depth, Kind - 1>; });
  });
  set.pack_strips = pack_strips<F>;
  set.pack_strips_transposed = pack_strips_transposed<F>;
  set.pack_lines = pack_lines<F>;
  set.outer_product = outer_product<F>;
  set.lane_dots = lane_dots<F>;
  set.accumulate = accumulate<typename F::Sums>;
  set.finish = finish<F>;
  return set;
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
