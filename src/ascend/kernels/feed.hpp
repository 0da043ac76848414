// The way of A, B and the bias from GM through L1 into L0A, L0B and the bias table.
#pragma once

#include "ascend/kernels/stages.hpp"

namespace batchmm::ascend::kernels {

/// A or B. In L1 a stage's matrices form one NZ matrix, stored as in GM: one after another along K,
/// so that one load takes several to L0, or if they are merged, along their lines.
template <class T, TPosition L1, TPosition L0>
class Feed {
 public:
  __aicore__ Feed(const CubeParams& p, const OperandParams& operand, GM_ADDR address)
      : p_(p), operand_(operand), source_(global<T>(address)) {
    if (operand.bypasses_l2) source_.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
  }

  __aicore__ void fetch(const Stage& stage, const Range& lines, std::int32_t slot) const {
    if (stays() && !stage.first_job) return;
    const Shape held = shape_in_l1(stage, lines.size());
    const Range& rows = operand_.along_k ? lines : stage.k;
    const Range& columns = operand_.along_k ? stage.k : lines;
    const LocalTensor<T> target =
        local<T>(L1, operand_.l1, slot)[offset(held, 0, stays() ? stage.k.begin : 0)];
    const GlobalTensor<T> matrix = source_[matrix_offset(stage.job.batches.begin)];
    const std::int64_t count = matrices(stage.job.batches.size());
    const std::int64_t held_stride = operand_.merged_lines > 0
                                         ? offset(held, operand_.merged_lines, 0)
                                         : offset(held, 0, padded(stage.k.size()));
    if (operand_.nz) {
      for (std::int64_t i = 0; i < count; ++i) {
        copy_fractals(target[i * held_stride], matrix[i * operand_.group_stride], rows, columns,
                      height(held));
      }
      return;
    }

    AscendC::Nd2NzParams copy;
    copy.ndNum = static_cast<std::uint16_t>(count);
    copy.nValue = static_cast<std::uint16_t>(rows.size());
    copy.dValue = static_cast<std::uint32_t>(columns.size());
    copy.srcNdMatrixStride = operand_.group_stride;
    copy.srcDValue = operand_.row_stride;
    copy.dstNzC0Stride = static_cast<std::uint16_t>(height(held));
    copy.dstNzNStride = 1;
    copy.dstNzMatrixStride = static_cast<std::uint32_t>(held_stride);
    AscendC::DataCopy(target, matrix[rows.begin * operand_.row_stride + columns.begin], copy);
  }

  /// Loads `lines` of `batches`, both counted within the job, for the step `k`. Several matrices
  /// come whole.
  __aicore__ void load(const Stage& stage, std::int64_t job_lines, const Range& batches,
                       const Range& lines, const Range& k, std::int32_t l1_slot,
                       std::int32_t l0_slot) const {
    const Shape held = shape_in_l1(stage, job_lines);
    const std::int64_t pitch = padded(stage.k.size());
    const bool stacked = operand_.merged_lines == 0 && operand_.group_stride != 0;
    const std::int64_t first =
        (stays() ? k.begin : k.begin - stage.k.begin) + (stacked ? batches.begin * pitch : 0);
    const std::int64_t depth = (stacked ? (batches.size() - 1) * pitch : 0) + k.size();
    const std::int64_t width = padded(mmad_lines(batches.size(), lines.size()));

    AscendC::LoadData2DParamsV2 move;
    move.ifTranspose = !operand_.along_k;
    move.mStartPosition =
        static_cast<std::uint32_t>((operand_.along_k ? lines.begin : first) / kCube);
    move.kStartPosition =
        static_cast<std::uint32_t>((operand_.along_k ? first : lines.begin) / kBlockOf<T>);
    move.mStep = static_cast<std::uint16_t>(ceil_div(operand_.along_k ? width : depth, kCube));
    move.kStep =
        static_cast<std::uint16_t>(ceil_div(operand_.along_k ? depth : width, kBlockOf<T>));
    move.srcStride = static_cast<std::int32_t>(height(held) / kCube);
    move.dstStride = static_cast<std::uint16_t>(width / kCube);
    AscendC::LoadData(local<T>(L0, operand_.l0, l0_slot), local<T>(L1, operand_.l1, l1_slot), move);
  }

  /// Matrix `index` of those that load() brought.
  [[nodiscard]] __aicore__ LocalTensor<T> loaded(std::int32_t l0_slot, std::int64_t index,
                                                 std::int64_t lines, std::int64_t depth) const {
    return local<T>(
        L0, operand_.l0,
        l0_slot)[operand_.group_stride != 0 ? index * padded(lines) * padded(depth) : 0];
  }

  /// The lines that one Mmad takes.
  [[nodiscard]] __aicore__ std::int64_t mmad_lines(std::int64_t batches, std::int64_t lines) const {
    return operand_.merged_lines > 0 ? batches * operand_.merged_lines : lines;
  }

 private:
  struct Shape {
    std::int64_t lines, depth;
  };

  [[nodiscard]] __aicore__ bool stays() const { return operand_.l1.stride_bytes == 0; }
  [[nodiscard]] __aicore__ std::int64_t matrices(std::int64_t batches) const {
    return operand_.group_stride != 0 ? batches : 1;
  }

  [[nodiscard]] __aicore__ Shape shape_in_l1(const Stage& stage, std::int64_t lines) const {
    const std::int64_t batches = stage.job.batches.size();
    return {padded(mmad_lines(batches, lines)),
            padded(stays() ? p_.k : stage.k.size()) *
                (operand_.merged_lines > 0 ? 1 : matrices(batches))};
  }
  [[nodiscard]] __aicore__ std::int64_t height(const Shape& held) const {
    return operand_.along_k ? held.lines : held.depth;
  }
  [[nodiscard]] __aicore__ std::int64_t offset(const Shape& held, std::int64_t line,
                                               std::int64_t k) const {
    return operand_.along_k ? k * held.lines + line * kBlockOf<T>
                            : line * held.depth + k * kBlockOf<T>;
  }

  [[nodiscard]] __aicore__ std::int64_t matrix_offset(std::int64_t batch) const {
    std::int64_t sum = 0;
    for (int level = kBatchLevels - 1; level >= 0 && batch > 0; --level) {
      sum += batch % p_.levels[level] * operand_.level_stride[level];
      batch /= p_.levels[level];
    }
    return sum;
  }

  // A matrix in NZ is a run of strips, each one fractal wide and `row_stride` rows high.
  __aicore__ void copy_fractals(const LocalTensor<T>& target, const GlobalTensor<T>& matrix,
                                const Range& rows, const Range& columns,
                                std::int64_t held_rows) const {
    const std::int64_t strips = ceil_div(columns.size(), kBlockOf<T>);
    const std::int64_t gap = operand_.row_stride - rows.size();
    const std::int64_t at_once = gap > UINT16_MAX ? 1 : kMaxTransferBlocks;
    for (std::int64_t strip = 0; strip < strips; strip += at_once) {
      AscendC::DataCopyParams copy;
      copy.blockCount = static_cast<std::uint16_t>(lesser(strips - strip, at_once));
      copy.blockLen = static_cast<std::uint16_t>(rows.size());
      copy.srcGap = static_cast<std::uint16_t>(at_once == 1 ? 0 : gap);
      copy.dstGap = static_cast<std::uint16_t>(held_rows - rows.size());
      const std::int64_t first =
          (columns.begin + strip * kBlockOf<T>)*operand_.row_stride + rows.begin * kBlockOf<T>;
      AscendC::DataCopy(target[strip * held_rows * kBlockOf<T>], matrix[first], copy);
    }
  }

  const CubeParams& p_;
  const OperandParams& operand_;
  GlobalTensor<T> source_;
};

template <class T>
__aicore__ inline void fetch_bias(const CubeParams& p, GM_ADDR address, const Stage& stage,
                                  std::int32_t slot) {
  if (p.bias_l1.stride_bytes == 0 && !stage.first_job) return;
  // One row, whose fractals follow one another. This copy is documented for B1 but not for C1,
  // which is the same memory.
  AscendC::Nd2NzParams copy;
  copy.ndNum = copy.nValue = copy.dstNzC0Stride = copy.dstNzNStride = 1;
  copy.srcDValue = copy.dValue = static_cast<std::uint32_t>(stage.job.n.size());
  AscendC::DataCopy(local<T>(TPosition::B1, p.bias_l1, slot),
                    global<T>(address)[stage.job.batches.begin * p.bias_stride + stage.job.n.begin],
                    copy);
}

template <class T>
__aicore__ inline void load_bias(const CubeParams& p, const Range& n, std::int32_t l1_slot,
                                 std::int32_t l0_slot) {
  AscendC::DataCopyParams copy;
  copy.blockLen = static_cast<std::uint16_t>(round_up(ceil_div(n.size(), kBlockOf<T>), 2));
  AscendC::DataCopy(local<float>(TPosition::C2, p.bias_table, l0_slot),
                    local<T>(TPosition::C1, p.bias_l1, l1_slot)[n.begin], copy);
}

}  // namespace batchmm::ascend::kernels
