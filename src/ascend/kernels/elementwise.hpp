// The vector kernels around the operator, and k_zero: each element of the result stands alone.
#pragma once

#include "ascend/kernels/summer.hpp"

namespace batchmm::ascend::kernels {

/// One transfer's worth of a sweep.
class Piece {
 public:
  __aicore__ Piece(const Sweep& sweep, std::int64_t number) : sweep_(sweep) {
    const std::int64_t across = ceil_div(sweep.columns, sweep.piece_columns);
    const std::int64_t down = ceil_div(sweep.rows.extent, sweep.piece_rows);
    columns =
        Range{0, sweep.columns}.part(number % across * sweep.piece_columns, sweep.piece_columns);
    rows = Range{0, sweep.rows.extent}.part(number / across % down * sweep.piece_rows,
                                            sweep.piece_rows);
    outer_ = number / across / down;
  }

  /// The offset may be negative, so it moves the address and not the tensor.
  template <class T>
  [[nodiscard]] __aicore__ GlobalTensor<T> of(GM_ADDR address, SweepOperand operand,
                                              std::int64_t further = 0) const {
    const std::int64_t offset = sweep_.origin[operand] + sweep_.outer.offset(outer_, operand) +
                                rows.begin * stride(operand) + columns.begin + further;
    return global<T>(address + offset * kBytesOf<T>);
  }
  [[nodiscard]] __aicore__ std::int64_t stride(SweepOperand operand) const {
    return sweep_.rows.stride[operand];
  }

  Range rows{}, columns{};

 private:
  const Sweep& sweep_;
  std::int64_t outer_ = 0;
};

/// Between any two layouts.
template <class T>
__aicore__ inline void copy_elements(const Sweep& sweep, GM_ADDR source, GM_ADDR target) {
  const std::int64_t half_ub = round_down(sweep.ub_bytes / kDoubleBuffer, kBlockBytes);
  Ring<HardEvent::MTE2_MTE3, HardEvent::MTE3_MTE2> ring(kDoubleBuffer);
  ring.open();
  for (std::int64_t number = AscendC::GetBlockIdx(); number < sweep.pieces();
       number += AscendC::GetBlockNum()) {
    const Piece piece(sweep, number);
    RowSet rows{piece.rows.size(), piece.columns.size(), piece.stride(kSource),
                round_up(piece.columns.size(), kBlockOf<T>)};
    const LocalTensor<T> held =
        local<T>(TPosition::VECIN, {0, half_ub, half_ub}, ring.begin_fill());
    load_rows(held, piece.of<T>(source, kSource), rows);
    ring.hand_over();
    rows.gm_stride = piece.stride(kTarget);
    store_rows(piece.of<T>(target, kTarget), held, rows);
    ring.end_use();
  }
  ring.close();
}

template <class T>
__aicore__ inline void add_operand(Summer& summer, const Piece& piece, TermType kind,
                                   GM_ADDR address, SweepOperand operand, float factor) {
  if (kind == TermType::f32)
    summer.add_scaled(piece.of<float>(address, operand), piece.stride(operand), factor);
  if (kind == TermType::as_inputs)
    summer.add_scaled(piece.of<T>(address, operand), piece.stride(operand), factor);
}

/// C = alpha * (the sum of some batches of the f32 product) + beta * addend + bias.
template <class T, class Out>
__aicore__ inline void finish_product(const EpilogueParams& p, GM_ADDR product, GM_ADDR addend,
                                      GM_ADDR bias, GM_ADDR c) {
  const std::int64_t terms = p.summed.positions();
  Summer summer(p.sweep.ub_bytes);
  for (std::int64_t number = AscendC::GetBlockIdx(); number < p.sweep.pieces();
       number += AscendC::GetBlockNum()) {
    const Piece piece(p.sweep, number);
    summer.begin(piece.rows.size(), piece.columns.size());
    for (std::int64_t term = 0; term < terms; ++term) {
      summer.add(piece.of<float>(product, kSource, p.summed.offset(term, kSource)),
                 piece.stride(kSource), term + 1 == terms);
    }
    summer.scale(p.alpha);
    add_operand<T>(summer, piece, p.addend, addend, kSweptAddend, p.beta);
    add_operand<T>(summer, piece, p.bias, bias, kSweptBias, 1);
    summer.store(piece.of<Out>(c, kTarget), piece.stride(kTarget));
  }
  summer.close();
}

template <class T>
__aicore__ inline void write_zeros(const ZeroParams& p, GM_ADDR c) {
  const Range share = p.elements.at(0, AscendC::GetBlockIdx());
  if (share.size() == 0) return;
  const std::int64_t length = p.ub_bytes / kBytesOf<T>;
  const LocalTensor<T> zeros = local<T>(TPosition::VECOUT, {0, 0, p.ub_bytes}, 0);
  AscendC::Duplicate(zeros, static_cast<T>(0.0F), static_cast<std::int32_t>(length));
  AscendC::SetFlag<HardEvent::V_MTE3>(0);
  AscendC::WaitFlag<HardEvent::V_MTE3>(0);
  for (std::int64_t first = share.begin; first < share.end; first += length) {
    const std::int64_t count = share.part(first, length).size();
    store_rows(global<T>(c)[first], zeros, {1, count, count, count});
  }
}

}  // namespace batchmm::ascend::kernels
