// The kernels' entry points. This folder is Ascend C on C++17, for CANN's compiler and the device
// model alike.
#pragma once

#include "ascend/kernels/elementwise.hpp"
#include "ascend/kernels/outer_product.hpp"
#include "ascend/kernels/pipeline.hpp"
#include "ascend/kernels/slice_sum.hpp"

namespace batchmm::ascend::kernels {

/// The bit of the control register that lets infinities and NaNs through.
inline constexpr std::int8_t kNoSaturation = 48;

/// Returns what leave() must put back, since the bit outlives the kernel.
__aicore__ inline std::int64_t enter() {
  AscendC::InitSocState();
  const std::int64_t found = AscendC::GetCtrlSpr<kNoSaturation, kNoSaturation>();
  AscendC::SetCtrlSpr<kNoSaturation, kNoSaturation>(1);
  return found;
}

__aicore__ inline void leave(std::int64_t found) {
  AscendC::PipeBarrier<PIPE_ALL>();
  AscendC::SetCtrlSpr<kNoSaturation, kNoSaturation>(found);
}

template <class Order, class T, class Out>
__global__ __cube__ void multiply(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, CubeParams p) {
  const std::int64_t found = enter();
  Pipeline<T, Out>(p, a, b, bias, c).template run<Order>();
  leave(found);
}

template <class Order, class T, class Out>
__global__ __mix__(1, 2) void multiply_through_ub(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c,
                                                  CubeParams p) {
  const std::int64_t found = enter();
  if ASCEND_IS_AIC {
    Pipeline<T, Out>(p, a, b, bias, c).template run<Order>();
  }
  if ASCEND_IS_AIV {
    store_handed_blocks<Order, Out>(p, c);
  }
  leave(found);
}

// Its barrier needs all of its cores to run at once.
template <class T, class Out>
__schedmode__(1) __global__
    __mix__(1, 2) void multiply_in_slices(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c,
                                          GM_ADDR workspace, CubeParams p) {
  const std::int64_t found = enter();
  if ASCEND_IS_AIC {
    Pipeline<T, float>(p, a, b, bias, workspace).template run<SliceOrder>();
    announce_slices();
  }
  if ASCEND_IS_AIV {
    sum_slices<Out>(p, workspace, c);
  }
  leave(found);
}

template <class T>
__global__ __vector__ void multiply_outer(GM_ADDR a, GM_ADDR b, GM_ADDR c, OuterProductParams p) {
  const std::int64_t found = enter();
  OuterProduct<T>(p, a, b, c).run();
  leave(found);
}

template <class Out>
__global__ __vector__ void clear(GM_ADDR c, ZeroParams p) {
  const std::int64_t found = enter();
  write_zeros<Out>(p, c);
  leave(found);
}

template <class T>
__global__ __vector__ void copy(GM_ADDR source, GM_ADDR target, Sweep sweep) {
  const std::int64_t found = enter();
  copy_elements<T>(sweep, source, target);
  leave(found);
}

template <class T, class Out>
__global__ __vector__ void finish(GM_ADDR product, GM_ADDR addend, GM_ADDR bias, GM_ADDR c,
                                  EpilogueParams p) {
  const std::int64_t found = enter();
  finish_product<T, Out>(p, product, addend, bias, c);
  leave(found);
}

}  // namespace batchmm::ascend::kernels
