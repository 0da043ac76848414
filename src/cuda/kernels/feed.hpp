// Brings one step of A or B into its slot of shared memory, from any strides and any alignment.
// Beyond the end of K it puts zeros. Beyond the last row or column it leaves what was there, which
// reaches only sums that are dropped.
#pragma once

#include "cuda/kernels/items.hpp"

namespace batchmm::cuda {

template <class T>
class StepCopy {
 public:
  BATCHMM_DEVICE StepCopy(const Params& p, const Item& item, int operand, int step)
      : feed_(p.feed[operand]),
        first_(p.data[operand] + (operand == kA ? item.offset[kA] : item.offset[kB])),
        matrix_stride_(p.group.stride[operand]),
        matrices_(feed_.matrix_bytes == 0 ? 1 : item.matrices) {
    if (p.summed_loops > 0) {
      unravel(Loops{p.outer + p.batch_loops, p.summed_loops}, step / p.chunks,
              [&](const Loop& loop, std::int64_t at) { first_ += at * loop.stride[operand]; });
      step %= p.chunks;
    }
    first_ += times(step, feed_.chunk_stride);
    const int depth = step == p.chunks - 1 ? p.last_chunk : p.chunk;
    const int width = operand == kA ? item.rows : item.columns;
    lines_ = feed_.along_k ? width : depth;
    zero_lines_ = feed_.along_k ? 0 : p.chunk - depth;
    line_bytes_ = (feed_.along_k ? depth : width) * kBytes<T>;
  }

  /// The copy is complete once the block has waited for it and passed a barrier.
  BATCHMM_DEVICE void start(int slot) const {
    const int slot_at = feed_.at + slot * feed_.slot_bytes;
    if (zero_lines_ > 0) clear_last_lines(slot_at);
    for_each_walk(
        feed_.crew, feed_.pieces, lines_, matrices_,
        [&](int place, int line, int matrix, int left) {
          const int start = place * feed_.piece_bytes;
          const Piece first{first_ + times(matrix, matrix_stride_) +
                                times(line, feed_.line_stride) + times(place, feed_.piece_stride),
                            slot_at + matrix * feed_.matrix_bytes + line * feed_.line_bytes + start,
                            clamped(line_bytes_ - start, feed_.piece_bytes), left};
          if (may_leave_tensor(first)) return copy_exactly(first);
          if constexpr (sizeof(T) == 2) {
            if (feed_.realigns) return copy_realigned(first);
            if (feed_.piece_bytes == 2) return copy_elements(first);
          }
          if (feed_.piece_bytes == kVectorBytes) return copy_pieces<kVectorBytes>(first);
          sizeof(T) == 8 || feed_.piece_bytes == 8 ? copy_pieces<8>(first) : copy_pieces<4>(first);
        });
  }

 private:
  struct Piece {
    const char* from;
    int to;
    int valid;  ///< Its bytes that lie within the line.
    int left;
  };

  BATCHMM_DEVICE void advance(Piece& piece) const {
    piece.from += feed_.step;
    piece.to += feed_.slot_step;
    piece.left -= feed_.crew.step.divisor;
  }

  BATCHMM_DEVICE void clear_last_lines(int slot_at) const {
    using Zeros = Pack<std::uint32_t, 2>;
    // Eight threads take a matrix, unless there is only one.
    const int thread = thread_index() - feed_.crew.first_thread;
    const int share = matrices_ == 1 ? feed_.threads : 8;
    const int end = (lines_ + zero_lines_) * feed_.line_bytes;
    BATCHMM_UNROLL(1)
    for (int matrix = matrices_ == 1 ? 0 : thread / 8; matrix < matrices_;
         matrix += feed_.threads / 8) {
      BATCHMM_UNROLL(1)
      for (int i =
               lines_ * feed_.line_bytes + (matrices_ == 1 ? thread : thread % 8) * kBytes<Zeros>;
           i < end; i += share * kBytes<Zeros>)
        store_shared(slot_at + matrix * feed_.matrix_bytes + i, Zeros{});
    }
  }

  /// Realigning reads the vectors around a piece, and compute-sanitizer counts all of a piece that
  /// is only partly valid as read. A walk goes one way through memory, so only one that starts or
  /// stops near an end of the tensor can pass it.
  [[nodiscard]] BATCHMM_DEVICE bool may_leave_tensor(const Piece& first) const {
    const bool is_partial = (first.valid & (feed_.piece_bytes - 1)) != 0;
    const bool realigns = sizeof(T) == 2 && feed_.realigns;
    if (!is_partial && !realigns) return false;
    const auto is_near_end = [&](const char* from) {
      return from - kVectorBytes < feed_.begin || from + 2 * kVectorBytes > feed_.end;
    };
    const int steps = quotient(first.left - 1, feed_.crew.step);
    return is_near_end(first.from) || is_near_end(first.from + times(steps, feed_.step));
  }

  BATCHMM_DEVICE void copy_exactly(Piece piece) const {
    using Element = Stored<T, 1>;
    BATCHMM_UNROLL(1)
    for (; piece.left > 0; advance(piece)) {
      BATCHMM_UNROLL(1)
      for (int i = 0; i < feed_.piece_bytes; i += kBytes<T>) {
        store_shared(piece.to + i,
                     i < piece.valid ? load_global<Element>(piece.from + i) : Element{});
      }
    }
  }

  template <int kPieceBytes>
  BATCHMM_DEVICE void copy_pieces(Piece piece) const {
    BATCHMM_UNROLL(1)
    for (; piece.left > 0; advance(piece))
      copy_async<kPieceBytes>(piece.to, piece.from, piece.valid);
  }

  /// A thread waits for a load only when it uses it, so this starts several before it stores any.
  template <int kInFlight, class Load, class Store>
  BATCHMM_DEVICE void through_registers(Piece piece, const Load& load, const Store& store) const {
    while (piece.left > 0) {
      decltype(load(piece)) loaded[kInFlight]{};
      Piece ahead = piece;
      BATCHMM_UNROLL()
      for (int i = 0; i < kInFlight; ++i, advance(ahead)) {
        if (ahead.left > 0 && ahead.valid > 0) loaded[i] = load(ahead);
      }
      BATCHMM_UNROLL()
      for (int i = 0; i < kInFlight; ++i, advance(piece)) {
        if (piece.left > 0) store(piece, loaded[i]);
      }
    }
  }

  BATCHMM_DEVICE void copy_elements(const Piece& first) const {
    through_registers<8>(
        first, [](const Piece& piece) { return load_global<std::uint16_t>(piece.from); },
        [](const Piece& piece, std::uint16_t element) { store_shared(piece.to, element); });
  }

  /// Loads the two aligned vectors that hold a piece, and shifts it out of them. That takes a
  /// quarter of the loads that single elements would.
  BATCHMM_DEVICE void copy_realigned(const Piece& first) const {
    through_registers<4>(
        first,
        [](const Piece& piece) {
          return load_global<Pack<Words, 2>>(piece.from - misalignment(piece.from));
        },
        [](const Piece& piece, const Pack<Words, 2>& both) {
          store_shared(piece.to,
                       shifted(both.at[0], both.at[1], misalignment(piece.from), piece.valid));
        });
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
  int matrices_;
  int lines_, line_bytes_;  ///< Those that hold elements.
  int zero_lines_;
};

}  // namespace batchmm::cuda
