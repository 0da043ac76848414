// The one pipeline of all cube strategies: GM to L1 to L0, Mmad, and out, each through rotating
// buffers so that they overlap.
#pragma once

#include "ascend/kernels/feed.hpp"
#include "ascend/kernels/results.hpp"

namespace batchmm::ascend::kernels {

template <class T, class Out>
class Pipeline {
 public:
  __aicore__ Pipeline(const CubeParams& p, GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR results)
      : p_(p),
        a_(p, p.a, a),
        b_(p, p.b, b),
        bias_(bias),
        writer_(p, results),
        l1_(p.l1_buffers),
        l0_(p.l0_buffers),
        l0c_(p.unit_flag ? 0 : p.l0c_buffers) {}

  template <class Order>
  __aicore__ void run() {
    open();
    // Loads are issued ahead of the products that free their way, or a full queue would delay them.
    Stages<Order> ahead(p_, AscendC::GetBlockIdx());
    for (std::int32_t slot = 1; slot < p_.l1_buffers && ahead.next(); ++slot) fetch(ahead.stage);
    for (Stages<Order> now(p_, AscendC::GetBlockIdx()); now.next();) {
      if (ahead.next()) fetch(ahead.stage);
      multiply(now.stage);
    }
    close();
  }

 private:
  __aicore__ void open() const {
    AscendC::SetMMRowMajor();
    AscendC::SetHF32Mode(p_.hf32 ? AscendC::HF32Mode::ENABLE : AscendC::HF32Mode::DISABLE);
    if (p_.hf32) AscendC::SetHF32TransMode(AscendC::HF32TransMode::NEAREST_ZERO);
    l1_.open();
    l0_.open();
    l0c_.open();
  }

  __aicore__ void close() const {
    l1_.close();
    l0_.close();
    l0c_.close();
    writer_.close();
    AscendC::SetHF32Mode(AscendC::HF32Mode::DISABLE);
    AscendC::SetMMColumnMajor();
  }

  __aicore__ void fetch(const Stage& stage) {
    const std::int32_t slot = l1_.begin_fill();
    a_.fetch(stage, stage.job.m, slot);
    b_.fetch(stage, stage.job.n, slot);
    if (stage.takes_bias(p_)) {
      p_.bias == TermType::f32 ? fetch_bias<float>(p_, bias_, stage, slot)
                               : fetch_bias<T>(p_, bias_, stage, slot);
    }
    l1_.end_fill();
  }

  __aicore__ void multiply(const Stage& stage) {
    const std::int32_t slot = l1_.begin_use();
    for (Blocks blocks(p_, stage.job); blocks.next();) {
      const Block& block = blocks.block;
      if (stage.k.begin == stage.sum.begin) begin_sums();
      for (std::int64_t first = block.batches.begin; first < block.batches.end;
           first += p_.batch_l0) {
        for (std::int64_t k = stage.k.begin; k < stage.k.end; k += p_.base_k) {
          step(stage, block, block.batches.part(first, p_.batch_l0), stage.k.part(k, p_.base_k),
               slot);
        }
      }
      if (stage.k.end == stage.sum.end) write_sums(stage, block);
    }
    l1_.end_use();
  }

  // One load of L0A and L0B, and its products.
  __aicore__ void step(const Stage& stage, const Block& block, const Range& batches, const Range& k,
                       std::int32_t l1_slot) {
    const bool takes_bias = stage.takes_bias(p_) && k.begin == 0;
    const std::int32_t slot = l0_.begin_fill();
    a_.load(stage, stage.job.m.size(), batches, block.m, k, l1_slot, slot);
    b_.load(stage, stage.job.n.size(), batches, block.n, k, l1_slot, slot);
    if (takes_bias) {
      p_.bias == TermType::f32 ? load_bias<float>(p_, block.n, l1_slot, slot)
                               : load_bias<T>(p_, block.n, l1_slot, slot);
    }
    l0_.hand_over();

    AscendC::MmadParams product;
    product.m = static_cast<std::uint16_t>(a_.mmad_lines(batches.size(), block.m.size()));
    product.n = static_cast<std::uint16_t>(b_.mmad_lines(batches.size(), block.n.size()));
    product.k = static_cast<std::uint16_t>(k.size());
    product.cmatrixInitVal = k.begin == stage.sum.begin && !takes_bias;
    product.disableGemv = true;
    if (p_.unit_flag) product.unitFlag = k.end == stage.sum.end ? kUnitFlagTurns : kUnitFlagWaits;
    if (k.begin != stage.sum.begin &&
        (product.m / kCube) * (product.n / kCube) < kSelfOrderingFractals)
      AscendC::PipeBarrier<PIPE_M>();
    for (std::int64_t i = 0; i < (merged() ? 1 : batches.size()); ++i) {
      const LocalTensor<float> c =
          sums()[(batches.begin - block.batches.begin + i) * padded(product.m) * padded(product.n)];
      const LocalTensor<T> a = a_.loaded(slot, i, product.m, product.k);
      const LocalTensor<T> b = b_.loaded(slot, i, product.n, product.k);
      if (takes_bias) {
        AscendC::Mmad(c, a, b, local<float>(TPosition::C2, p_.bias_table, slot), product);
      } else {
        AscendC::Mmad(c, a, b, product);
      }
    }
    l0_.end_use();
  }

  // The unit flag orders the cube and the fixpipe by itself, fractal by fractal.
  __aicore__ void begin_sums() {
    sums_slot_ = p_.unit_flag ? (sums_slot_ + 1) % p_.l0c_buffers : l0c_.begin_fill();
  }

  __aicore__ void write_sums(const Stage& stage, const Block& block) {
    const std::int64_t height = a_.mmad_lines(block.batches.size(), block.m.size());
    // Merged batches lie on the diagonal: each is further down as well as further right.
    const std::int64_t pitch = padded(height) * ceil_div(block.n.size(), kCube) + p_.a.merged_lines;
    if (!p_.unit_flag) l0c_.hand_over();
    writer_.write(stage, block, sums(), height, pitch);
    if (!p_.unit_flag) l0c_.end_use();
  }

  [[nodiscard]] __aicore__ bool merged() const { return p_.a.merged_lines > 0; }
  [[nodiscard]] __aicore__ LocalTensor<float> sums() const {
    return local<float>(TPosition::CO1, p_.l0c, sums_slot_);
  }

  const CubeParams& p_;
  Feed<T, TPosition::A1, TPosition::A2> a_;
  Feed<T, TPosition::B1, TPosition::B2> b_;
  GM_ADDR bias_;
  Writer<Out> writer_;
  Ring<HardEvent::MTE2_MTE1, HardEvent::MTE1_MTE2> l1_;
  Ring<HardEvent::MTE1_M, HardEvent::M_MTE1> l0_;
  Ring<HardEvent::M_FIX, HardEvent::FIX_M> l0c_;
  std::int32_t sums_slot_ = 0;
};

}  // namespace batchmm::ascend::kernels
