// A constant B, copied once into the order in which register tiles read it.
#pragma once

#include "cpu/runtime/memory.hpp"
#include "cpu/tiling.hpp"

namespace batchmm::cpu {

/// Each chunk of K is a run of strips, and each strip a run of rows of words. Where tiles would
/// gain nothing from that, it is a dense copy.
class PackedOperand {
 public:
  PackedOperand(const ConstView& b, Isa isa);

  /// `to` has B's shape and dtype.
  void unpack(const View& to) const;

  /// If it is in strips, the strides lead only to the first element of each strip of each chunk.
  [[nodiscard]] ConstView view() const { return {memory_.get(), layout_}; }
  [[nodiscard]] bool in_strips() const { return in_strips_; }
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

 private:
  enum class Direction { pack, unpack };
  void copy(const View& plain, Direction direction) const;

  WordFormat format_;
  bool in_strips_;
  Layout layout_;
  std::int64_t bytes_;
  Memory memory_;
};

}  // namespace batchmm::cpu
