// Tensors at fixed addresses, and the flags that pass a buffer's copies from one pipe to the next.
#pragma once

#include "ascend/kernels/params.hpp"
#include "kernel_operator.h"

namespace batchmm::ascend::kernels {

using AscendC::GlobalTensor;
using AscendC::HardEvent;
using AscendC::LocalTensor;
using AscendC::TPosition;

template <class T>
inline constexpr std::int64_t kBytesOf = sizeof(T);
/// The elements in 32 bytes: the width of a fractal.
template <class T>
inline constexpr std::int64_t kBlockOf = kBlockBytes / kBytesOf<T>;

template <class T>
__aicore__ inline GlobalTensor<T> global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor;
}

template <class T>
__aicore__ inline LocalTensor<T> local(TPosition position, const Slots& slots, std::int64_t slot) {
  return LocalTensor<T>(position,
                        static_cast<std::uint32_t>(slots.address + slot * slots.stride_bytes),
                        static_cast<std::uint32_t>(slots.bytes / kBytesOf<T>));
}

/// One pipe fills the copies in turn, and another uses them. All are free at the start.
template <HardEvent Filled, HardEvent Freed>
class Ring {
 public:
  __aicore__ explicit Ring(std::int32_t copies) : copies_(copies) {}

  __aicore__ void open() const {
    for (std::int32_t slot = 0; slot < copies_; ++slot) AscendC::SetFlag<Freed>(slot);
  }
  /// A flag that is left set would break the next kernel.
  __aicore__ void close() const {
    for (std::int32_t slot = 0; slot < copies_; ++slot) AscendC::WaitFlag<Freed>(slot);
  }

  [[nodiscard]] __aicore__ std::int32_t begin_fill() const {
    AscendC::WaitFlag<Freed>(filling_);
    return filling_;
  }
  __aicore__ void end_fill() {
    AscendC::SetFlag<Filled>(filling_);
    filling_ = after(filling_);
  }
  [[nodiscard]] __aicore__ std::int32_t begin_use() const {
    AscendC::WaitFlag<Filled>(using_);
    return using_;
  }
  __aicore__ void end_use() {
    AscendC::SetFlag<Freed>(using_);
    using_ = after(using_);
  }
  /// Ends the filling of a copy and begins its use.
  __aicore__ void hand_over() {
    end_fill();
    static_cast<void>(begin_use());
  }

 private:
  [[nodiscard]] __aicore__ std::int32_t after(std::int32_t slot) const {
    return slot + 1 == copies_ ? 0 : slot + 1;
  }

  std::int32_t copies_;
  std::int32_t filling_ = 0;
  std::int32_t using_ = 0;
};

/// Rows in GM, and in UB, where each starts on a multiple of 32 bytes.
struct RowSet {
  std::int64_t rows, columns, gm_stride, ub_stride;
};

template <class T>
__aicore__ inline AscendC::DataCopyExtParams row_copy(const RowSet& set, std::int64_t first,
                                                      bool loads) {
  const std::int64_t rows = lesser(set.rows - first, kMaxTransferBlocks);
  const std::int64_t gm_gap = rows == 1 ? 0 : (set.gm_stride - set.columns) * kBytesOf<T>;
  const std::int64_t ub_gap = (set.ub_stride - set.columns) / kBlockOf<T>;
  AscendC::DataCopyExtParams copy;
  copy.blockCount = static_cast<std::uint16_t>(rows);
  copy.blockLen = static_cast<std::uint32_t>(set.columns * kBytesOf<T>);
  copy.srcStride = loads ? gm_gap : ub_gap;
  copy.dstStride = loads ? ub_gap : gm_gap;
  return copy;
}

template <class T>
__aicore__ inline void load_rows(const LocalTensor<T>& to, const GlobalTensor<T>& from,
                                 const RowSet& set) {
  for (std::int64_t row = 0; row < set.rows; row += kMaxTransferBlocks) {
    AscendC::DataCopyPad(to[row * set.ub_stride], from[row * set.gm_stride],
                         row_copy<T>(set, row, true), AscendC::DataCopyPadExtParams<T>());
  }
}

template <class T>
__aicore__ inline void store_rows(const GlobalTensor<T>& to, const LocalTensor<T>& from,
                                  const RowSet& set) {
  for (std::int64_t row = 0; row < set.rows; row += kMaxTransferBlocks) {
    AscendC::DataCopyPad(to[row * set.gm_stride], from[row * set.ub_stride],
                         row_copy<T>(set, row, false));
  }
}

}  // namespace batchmm::ascend::kernels
