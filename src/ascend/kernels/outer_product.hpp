// to_mul: with K = 1, each row of C is B's row times one element of A.
#pragma once

#include "ascend/kernels/buffers.hpp"

namespace batchmm::ascend::kernels {

template <class T>
class OuterProduct {
 public:
  __aicore__ OuterProduct(const OuterProductParams& p, GM_ADDR a, GM_ADDR b, GM_ADDR c)
      : p_(p),
        a_(global<T>(a)),
        b_(global<T>(b)),
        c_(global<T>(c)),
        inputs_(kDoubleBuffer),
        outputs_(kDoubleBuffer) {}

  __aicore__ void run() {
    inputs_.open();
    outputs_.open();
    for (std::int64_t round = 0; round < p_.groups.rounds(); ++round) {
      const Range group = p_.groups.at(round, AscendC::GetBlockIdx());
      for (std::int64_t batch = group.begin; batch < group.end; batch += p_.pass_batches) {
        for (std::int64_t row = 0; row < p_.m; row += p_.pass_rows) {
          for (std::int64_t column = 0; column < p_.n; column += p_.pass_columns) {
            pass(group.part(batch, p_.pass_batches), Range{0, p_.m}.part(row, p_.pass_rows),
                 Range{0, p_.n}.part(column, p_.pass_columns));
          }
        }
      }
    }
    inputs_.close();
    outputs_.close();
  }

 private:
  static constexpr std::int64_t kBlock = kBlockOf<T>;
  static constexpr std::int64_t kBlocksPerRepeat = kRegisterBytes / kBlockBytes;
  // An even number, so that the elements that Brcb takes in one call are whole blocks.
  static constexpr std::int64_t kMostRepeats = 254;

  __aicore__ void pass(const Range& batches, const Range& m, const Range& n) {
    const std::int64_t rows = batches.size() * m.size();
    const std::int64_t first_row = batches.begin * p_.m + m.begin;
    const std::int64_t pitch = round_up(n.size(), kBlock);
    const std::int32_t slot = inputs_.begin_fill();
    const LocalTensor<T> a = local<T>(TPosition::VECIN, p_.a, slot);
    const LocalTensor<T> b = local<T>(TPosition::VECIN, p_.b, slot);
    load_rows(a, a_[first_row], {1, rows, rows, rows});
    load_rows(b, b_[batches.begin * p_.n + n.begin], {batches.size(), n.size(), p_.n, pitch});
    inputs_.hand_over();

    // Each element of A fills a block, which a stride of 0 then repeats along a row.
    const LocalTensor<T> spread = local<T>(TPosition::VECCALC, p_.spread_a, 0);
    for (std::int64_t row = 0; row < rows; row += kMostRepeats * kBlocksPerRepeat) {
      const std::int64_t repeats = lesser(ceil_div(rows - row, kBlocksPerRepeat), kMostRepeats);
      AscendC::Brcb(spread[row * kBlock], a[row], static_cast<std::uint8_t>(repeats),
                    {1, kBlocksPerRepeat});
    }
    AscendC::PipeBarrier<PIPE_V>();
    const LocalTensor<T> c = local<T>(TPosition::VECOUT, p_.c, outputs_.begin_fill());
    for (std::int64_t row = 0; row < rows; row += m.size()) {
      const LocalTensor<T> b_row = b[row / m.size() * pitch];
      if (pitch == kBlock) {
        multiply_short_rows(c[row * pitch], spread[row * kBlock], b_row, m.size());
      } else {
        multiply_long_rows(c[row * pitch], spread[row * kBlock], b_row, m.size(), pitch);
      }
    }
    AscendC::PipeBarrier<PIPE_V>();
    inputs_.end_use();
    outputs_.hand_over();
    store_rows(c_[first_row * p_.n + n.begin], c, {rows, n.size(), p_.n, pitch});
    outputs_.end_use();
  }

  // Eight rows share a register.
  __aicore__ static void multiply_short_rows(const LocalTensor<T>& c, const LocalTensor<T>& a,
                                             const LocalTensor<T>& b, std::int64_t rows) {
    for (std::int64_t row = 0; row < rows;) {
      const std::int64_t together = lesser(rows - row, kBlocksPerRepeat);
      const std::int64_t repeats = lesser((rows - row) / together, kMostRepeats);
      AscendC::Mul(
          c[row * kBlock], a[row * kBlock], b, static_cast<std::uint64_t>(together * kBlock),
          static_cast<std::uint8_t>(repeats), {1, 1, 0, kBlocksPerRepeat, kBlocksPerRepeat, 0});
      row += repeats * together;
    }
  }

  // One call takes a register's width of many rows.
  __aicore__ static void multiply_long_rows(const LocalTensor<T>& c, const LocalTensor<T>& a,
                                            const LocalTensor<T>& b, std::int64_t rows,
                                            std::int64_t pitch) {
    const auto row_blocks = static_cast<std::uint8_t>(pitch / kBlock);
    for (std::int64_t row = 0; row < rows; row += kMostRepeats) {
      for (std::int64_t column = 0; column < pitch; column += kBlocksPerRepeat * kBlock) {
        AscendC::Mul(c[row * pitch + column], a[row * kBlock], b[column],
                     static_cast<std::uint64_t>(lesser(pitch - column, kBlocksPerRepeat * kBlock)),
                     static_cast<std::uint8_t>(lesser(rows - row, kMostRepeats)),
                     {1, 0, 1, row_blocks, 1, 0});
      }
    }
  }

  const OuterProductParams& p_;
  GlobalTensor<T> a_, b_, c_;
  Ring<HardEvent::MTE2_V, HardEvent::V_MTE2> inputs_;
  Ring<HardEvent::V_MTE3, HardEvent::MTE3_V> outputs_;
};

}  // namespace batchmm::ascend::kernels
