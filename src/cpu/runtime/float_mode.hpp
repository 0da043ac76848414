#pragma once

#include <xmmintrin.h>

#include "batchmm/dtype.hpp"

namespace batchmm::cpu {

/// Gives this thread the floating-point mode that defines batchmm's results, whatever the caller's
/// is, and puts the caller's back, with its exception flags.
class FloatMode {
 public:
  explicit FloatMode(DType dtype) : saved_(_mm_getcsr()) {
    // The bf16 dot product flushes subnormals, so every other path must flush them too.
    const unsigned wanted = kNearestEvenNoTraps | (dtype == DType::bf16 ? kFlushSubnormals : 0);
    if ((saved_ & ~kFlags) != wanted) _mm_setcsr(wanted | (saved_ & kFlags));
  }
  ~FloatMode() { _mm_setcsr(saved_); }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

 private:
  static constexpr unsigned kFlags = 0x003f;
  static constexpr unsigned kNearestEvenNoTraps = 0x1f80;
  static constexpr unsigned kFlushSubnormals = 0x8040;  // In results, and in inputs.

  unsigned saved_;
};

}  // namespace batchmm::cpu
