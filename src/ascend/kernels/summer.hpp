// Sums pieces of f32 tensors on a vector core, and rounds once. stream_k adds its slices with it,
// and the epilogue its batches, addend and bias.
#pragma once

#include "ascend/kernels/buffers.hpp"

namespace batchmm::ascend::kernels {

class Summer {
 public:
  __aicore__ explicit Summer(std::int64_t ub_bytes)
      : unit_(summer_unit_bytes(ub_bytes)), inputs_(kDoubleBuffer), outputs_(kDoubleBuffer) {
    inputs_.open();
    outputs_.open();
  }
  __aicore__ void close() const {
    inputs_.close();
    outputs_.close();
  }

  /// The rows of `columns` that one piece may have.
  [[nodiscard]] __aicore__ std::int64_t most_rows(std::int64_t columns) const {
    return unit_ / kSumBytes / padded(columns);
  }

  __aicore__ void begin(std::int64_t rows, std::int64_t columns) {
    rows_ = rows;
    columns_ = columns;
    started_ = false;
  }

  /// Small terms share a copy of the input buffer, so that their transfers overlap.
  __aicore__ void add(const GlobalTensor<float>& term, std::int64_t stride, bool last) {
    if (waiting_ == 0) slot_ = inputs_.begin_fill();
    load_rows(input<float>()[waiting_++ * count()], term,
              {rows_, columns_, stride, padded(columns_)});
    if (!last && (waiting_ + 1) * count() * kSumBytes <= kInputUnits * unit_) return;
    inputs_.hand_over();
    for (std::int64_t i = 0; i < waiting_; ++i) accumulate(input<float>()[i * count()]);
    inputs_.end_use();
    waiting_ = 0;
  }

  __aicore__ void scale(float factor) const {
    AscendC::Muls(sum(), sum(), factor, count());
    AscendC::PipeBarrier<PIPE_V>();
  }

  template <class T>
  __aicore__ void add_scaled(const GlobalTensor<T>& term, std::int64_t stride, float factor) {
    slot_ = inputs_.begin_fill();
    load_rows(input<T>(), term, {rows_, columns_, stride, padded(columns_)});
    inputs_.hand_over();
    const LocalTensor<float> scaled = units<float>(kScaled, 1);
    convert(scaled, input<T>(), AscendC::RoundMode::CAST_NONE);
    inputs_.end_use();
    AscendC::Muls(scaled, scaled, factor, count());
    AscendC::PipeBarrier<PIPE_V>();
    accumulate(scaled);
  }

  template <class Out>
  __aicore__ void store(const GlobalTensor<Out>& target, std::int64_t stride) {
    const LocalTensor<Out> rounded = units<Out>(kOutputs + outputs_.begin_fill(), 1);
    convert(rounded, sum(), AscendC::RoundMode::CAST_RINT);
    outputs_.hand_over();
    store_rows(target, rounded, {rows_, columns_, stride, padded(columns_)});
    outputs_.end_use();
  }

 private:
  // The units of UB.
  static constexpr std::int64_t kInputUnits = 2;
  static constexpr std::int64_t kSum = kDoubleBuffer * kInputUnits;
  static constexpr std::int64_t kScaled = kSum + 1;
  static constexpr std::int64_t kOutputs = kScaled + 1;
  static_assert(kOutputs + kDoubleBuffer == kSummerUnits);

  // Not VECCALC, from which no copy to GM is documented.
  template <class T>
  [[nodiscard]] __aicore__ LocalTensor<T> units(std::int64_t first, std::int64_t length) const {
    return local<T>(TPosition::VECOUT, {0, unit_, length * unit_}, first);
  }
  template <class T>
  [[nodiscard]] __aicore__ LocalTensor<T> input() const {
    return units<T>(slot_ * kInputUnits, kInputUnits);
  }
  [[nodiscard]] __aicore__ LocalTensor<float> sum() const { return units<float>(kSum, 1); }
  [[nodiscard]] __aicore__ std::int32_t count() const {
    return static_cast<std::int32_t>(rows_ * padded(columns_));
  }

  template <class To, class From>
  __aicore__ void convert(const LocalTensor<To>& to, const LocalTensor<From>& from,
                          AscendC::RoundMode mode) const {
    if constexpr (sizeof(To) == sizeof(From)) {
      AscendC::Muls(to, from, 1.0F, count());
    } else {
      AscendC::Cast(to, from, mode, count());
    }
    AscendC::PipeBarrier<PIPE_V>();
  }

  __aicore__ void accumulate(const LocalTensor<float>& term) {
    if (!started_) {
      started_ = true;
      return convert(sum(), term, AscendC::RoundMode::CAST_NONE);
    }
    AscendC::Add(sum(), sum(), term, count());
    AscendC::PipeBarrier<PIPE_V>();
  }

  std::int64_t unit_;
  Ring<HardEvent::MTE2_V, HardEvent::V_MTE2> inputs_;
  Ring<HardEvent::V_MTE3, HardEvent::MTE3_V> outputs_;
  std::int64_t rows_ = 0;
  std::int64_t columns_ = 0;
  std::int64_t waiting_ = 0;
  std::int32_t slot_ = 0;
  bool started_ = false;
};

}  // namespace batchmm::ascend::kernels
