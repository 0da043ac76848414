// Brings one step of A or B into its slot of shared memory, from any strides and any alignment.
// Whatever lies beyond the operand's edges becomes zero.
#pragma once

#include "cuda/kernels/items.hpp"

namespace batchmm::cuda {

template <class T>
class StepCopy {
 public:
  BATCHMM_DEVICE StepCopy(const Params& p, const Item& item, int operand, std::int64_t step)
      : feed_(p.feed[operand]),
        first_(p.data[operand] + (operand == kA ? item.offset[kA] : item.offset[kB])),
        matrix_stride_(p.group.stride[operand]),
        pieces_((feed_.matrix_bytes == 0 ? 1 : item.matrices) * feed_.lines.divisor *
                feed_.pieces.divisor) {
    if (p.summed_loops > 0) {
      unravel(Loops{p.outer + p.batch_loops, p.summed_loops}, step / p.chunks,
              [&](const Loop& loop, std::int64_t at) { first_ += at * loop.stride[operand]; });
      step %= p.chunks;
    }
    first_ += step * p.chunk * p.k.stride[operand];
    const int depth = static_cast<int>(lesser(p.chunk, p.k.extent - step * p.chunk));
    const int width = operand == kA ? item.rows : item.columns;
    lines_ = feed_.along_k ? width : depth;
    line_bytes_ = (feed_.along_k ? depth : width) * kBytes<T>;
  }

  /// The copy is complete once the block has waited for it and passed a barrier.
  BATCHMM_DEVICE void start(int slot) const {
    const int to = feed_.at + slot * feed_.slot_bytes;
    if constexpr (sizeof(T) == 2) {
      if (feed_.realigns) return copy_realigned(to);
      if (feed_.piece_bytes == 2) return copy_elements(to);
    }
    if constexpr (sizeof(T) <= 4) {
      if (feed_.piece_bytes == 4) return copy_pieces<4>(to);
    }
    feed_.piece_bytes == 8 ? copy_pieces<8>(to) : copy_pieces<16>(to);
  }

 private:
  struct Piece {
    const char* from;
    int to;  ///< Within the slot.
    int valid;
  };

  template <int kPieceBytes>
  [[nodiscard]] BATCHMM_DEVICE Piece piece(int index) const {
    const int place = peel(index, feed_.pieces);
    const int line = peel(index, feed_.lines);
    return {first_ + times(index, matrix_stride_) + times(line, feed_.line_stride) +
                times(place, feed_.piece_stride),
            index * feed_.matrix_bytes + line * feed_.line_bytes + place * kPieceBytes,
            line < lines_ ? clamped(line_bytes_ - place * kPieceBytes, kPieceBytes) : 0};
  }

  template <int kPieceBytes>
  BATCHMM_DEVICE void copy_pieces(int slot_at) const {
    BATCHMM_UNROLL(2)
    for (int index = thread_index(); index < pieces_; index += kThreads) {
      const auto [from, to, valid] = piece<kPieceBytes>(index);
      copy_async<kPieceBytes>(slot_at + to, valid > 0 ? from : first_, valid);
    }
  }

  BATCHMM_DEVICE void copy_elements(int slot_at) const {
    BATCHMM_UNROLL(4)
    for (int index = thread_index(); index < pieces_; index += kThreads) {
      const auto [from, to, valid] = piece<2>(index);
      store_shared<std::uint16_t>(slot_at + to, valid > 0 ? load_global<std::uint16_t>(from) : 0);
    }
  }

  /// Loads the two aligned vectors that hold a piece, and shifts it out of them. That takes a
  /// quarter of the loads that single elements would.
  BATCHMM_DEVICE void copy_realigned(int slot_at) const {
    constexpr int kInFlight = 3;
    for (int first = thread_index(); first < pieces_; first += kInFlight * kThreads) {
      Piece pieces[kInFlight];
      Words low[kInFlight]{};
      Words high[kInFlight]{};
      BATCHMM_UNROLL()
      for (int i = 0; i < kInFlight; ++i) {
        if (first + i * kThreads >= pieces_) break;
        Piece& next = pieces[i] = piece<kVectorBytes>(first + i * kThreads);
        const char* vector = next.from - misalignment(next.from);
        if (next.valid == 0) continue;
        if (vector < feed_.begin || vector + 2 * kVectorBytes > feed_.end) {
          low[i] = load_at_edge(next);
          next.from = vector;
        } else {
          low[i] = load_global<Words>(vector);
          high[i] = load_global<Words>(vector + kVectorBytes);
        }
      }
      BATCHMM_UNROLL()
      for (int i = 0; i < kInFlight; ++i) {
        if (first + i * kThreads >= pieces_) break;
        store_shared(slot_at + pieces[i].to,
                     shifted(low[i], high[i], misalignment(pieces[i].from), pieces[i].valid));
      }
    }
  }

  /// Where whole vectors would reach outside the tensor.
  BATCHMM_DEVICE static Words load_at_edge(const Piece& piece) {
    Words words{};
    BATCHMM_UNROLL(1)
    for (int i = piece.valid - 2; i >= 0; i -= 2) {
      BATCHMM_UNROLL()
      for (int j = 3; j > 0; --j) words.at[j] = words.at[j] << 16 | words.at[j - 1] >> 16;
      words.at[0] = words.at[0] << 16 | load_global<std::uint16_t>(piece.from + i);
    }
    return words;
  }

  /// `valid` bytes from byte `shift` on, then zeros. Registers cannot be indexed at run time, so
  /// each bit of the shift is a stage.
  BATCHMM_DEVICE static Words shifted(const Words& low, const Words& high, int shift, int valid) {
    std::uint32_t words[8];
    BATCHMM_UNROLL()
    for (int i = 0; i < 8; ++i) words[i] = i < 4 ? low.at[i % 4] : high.at[i % 4];
    BATCHMM_UNROLL()
    for (int i = 0; i < 6; ++i) words[i] = (shift & 8) != 0 ? words[i + 2] : words[i];
    BATCHMM_UNROLL()
    for (int i = 0; i < 5; ++i) words[i] = (shift & 4) != 0 ? words[i + 1] : words[i];
    Words piece;
    BATCHMM_UNROLL()
    for (int i = 0; i < 4; ++i) {
      const std::uint64_t pair = std::uint64_t{words[i + 1]} << 32 | words[i];
      const std::uint32_t kept = valid > 4 * i + 2 ? ~0U : valid > 4 * i ? 0xffffU : 0;
      piece.at[i] = static_cast<std::uint32_t>(pair >> 8 * (shift & 2)) & kept;
    }
    return piece;
  }

  const Feed& feed_;
  const char* first_;
  std::int64_t matrix_stride_;
  int pieces_;
  int lines_, line_bytes_;  ///< Those that hold elements.
};

}  // namespace batchmm::cuda
