// The way of a block's sums from L0C to GM: straight, or through the vector cores' UB, which write
// unaligned rows faster than the fixpipe does.
#pragma once

#include "ascend/kernels/stages.hpp"

namespace batchmm::ascend::kernels {

/// With 2 an instruction only waits on the unit flag; with 3 it also turns it.
inline constexpr std::uint8_t kUnitFlagWaits = 2;
inline constexpr std::uint8_t kUnitFlagTurns = 3;

/// Cross-core flags between a cube core and one of its vector cores. The id is the copy of UB.
inline constexpr std::uint8_t kPairMode = 4;
inline constexpr std::uint16_t kSecondVectorCore = 16;

inline constexpr AscendC::FixpipeConfig kRowsToUb = {AscendC::CO2Layout::ROW_MAJOR, true};

template <class Out>
inline constexpr QuantMode_t kConversionTo = QuantMode_t::NoQuant;
template <>
inline constexpr QuantMode_t kConversionTo<half> = QuantMode_t::F322F16;
template <>
inline constexpr QuantMode_t kConversionTo<bfloat16_t> = QuantMode_t::F322BF16;

__aicore__ inline std::int64_t result_offset(const Job& job, const Block& block) {
  return job.result + (block.batches.begin * job.m.size() + block.m.begin) * job.result_stride +
         block.n.begin;
}

/// The cube core's side.
template <class Out>
class Writer {
 public:
  __aicore__ Writer(const CubeParams& p, GM_ADDR address) : p_(p), target_(global<Out>(address)) {}

  /// `height` is that of one product in L0C, and `pitch` the rows of 16 from one batch to the next.
  __aicore__ void write(const Stage& stage, const Block& block, const LocalTensor<float>& sums,
                        std::int64_t height, std::int64_t pitch) {
    AscendC::FixpipeParamsArch3510<AscendC::CO2Layout::ROW_MAJOR> move;
    move.mSize = static_cast<std::uint16_t>(block.m.size());
    move.srcStride = static_cast<std::uint16_t>(padded(height));
    move.quantPre = kConversionTo<Out>;
    move.unitFlag = p_.unit_flag ? kUnitFlagTurns : 0;
    move.params.ndNum = static_cast<std::uint16_t>(block.batches.size());
    move.params.srcNdStride = static_cast<std::uint16_t>(move.params.ndNum > 1 ? pitch : 0);
    const bool direct = p_.route == Route::to_memory;
    move.nSize = static_cast<std::uint16_t>(direct ? block.n.size() : padded(block.n.size()));
    move.dstStride = static_cast<std::uint32_t>(direct ? stage.job.result_stride : move.nSize);
    move.params.dstNdStride = move.params.ndNum > 1 ? move.mSize * move.dstStride : 0;
    if (!direct) return hand_to_vector_cores(sums, move);

    const bool adds = stage.sum.begin != stage.job.k.begin;
    if (adds) {
      AscendC::PipeBarrier<PIPE_FIX>();
      AscendC::SetAtomicAdd<float>();
    }
    AscendC::Fixpipe<Out, float, AscendC::CFG_ROW_MAJOR>(target_[result_offset(stage.job, block)],
                                                         sums, move);
    if (adds) AscendC::DisableDmaAtomic();
  }

  __aicore__ void close() const {
    for (std::uint16_t slot = 0; p_.route != Route::to_memory && slot < p_.ub_buffers; ++slot) {
      AscendC::CrossCoreWaitFlag<kPairMode, PIPE_FIX>(slot);
      AscendC::CrossCoreWaitFlag<kPairMode, PIPE_FIX>(slot + kSecondVectorCore);
    }
  }

 private:
  __aicore__ void hand_to_vector_cores(
      const LocalTensor<float>& sums,
      AscendC::FixpipeParamsArch3510<AscendC::CO2Layout::ROW_MAJOR>& move) {
    const bool both = p_.route == Route::to_both_ubs;
    const std::int64_t slot = (both ? handed_ : handed_ / 2) % p_.ub_buffers;
    move.dualDstCtl = both ? 1 : 0;
    move.subBlockId = !both && handed_ % 2 == 1;
    if (both) move.mSize = static_cast<std::uint16_t>(round_up(move.mSize, 2));
    ++handed_;
    const auto id = static_cast<std::uint16_t>(slot + (move.subBlockId ? kSecondVectorCore : 0));
    AscendC::CrossCoreWaitFlag<kPairMode, PIPE_FIX>(id);
    if (both) AscendC::CrossCoreWaitFlag<kPairMode, PIPE_FIX>(id + kSecondVectorCore);
    AscendC::Fixpipe<Out, float, kRowsToUb>(local<Out>(TPosition::VECOUT, p_.ub, slot), sums, move);
    AscendC::CrossCoreSetFlag<kPairMode, PIPE_FIX>(id);
    if (both) AscendC::CrossCoreSetFlag<kPairMode, PIPE_FIX>(id + kSecondVectorCore);
  }

  const CubeParams& p_;
  GlobalTensor<Out> target_;
  std::int64_t handed_ = 0;
};

/// A vector core's side: it walks its cube core's blocks, and stores those that come to it.
template <class Order, class Out>
__aicore__ inline void store_handed_blocks(const CubeParams& p, GM_ADDR address) {
  const GlobalTensor<Out> target = global<Out>(address);
  const std::int64_t side = AscendC::GetSubBlockIdx();
  const bool both = p.route == Route::to_both_ubs;
  for (std::uint16_t slot = 0; slot < static_cast<std::uint16_t>(p.ub_buffers); ++slot)
    AscendC::CrossCoreSetFlag<kPairMode, PIPE_MTE3>(slot);
  Order order(p, AscendC::GetBlockIdx() / 2);
  std::int64_t handed = 0;
  for (Job job{}; order.next(job);) {
    for (Blocks blocks(p, job); blocks.next(); ++handed) {
      if (!both && handed % 2 != side) continue;
      const Block& block = blocks.block;
      const Range all{0, block.batches.size() * block.m.size()};
      const std::int64_t half_rows = ceil_div(all.end, 2);
      const Range rows = both ? all.part(side * half_rows, half_rows) : all;
      const auto slot = static_cast<std::uint16_t>((both ? handed : handed / 2) % p.ub_buffers);
      AscendC::CrossCoreWaitFlag<kPairMode, PIPE_MTE3>(slot);
      store_rows(target[result_offset(job, block) + rows.begin * job.result_stride],
                 local<Out>(TPosition::VECOUT, p.ub, slot),
                 {rows.size(), block.n.size(), job.result_stride, padded(block.n.size())});
      AscendC::CrossCoreSetFlag<kPairMode, PIPE_MTE3>(slot);
    }
  }
}

}  // namespace batchmm::ascend::kernels
