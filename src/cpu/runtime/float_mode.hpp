// Gives a thread the floating-point mode that defines batchmm's results, whatever the caller's is,
// and puts the caller's back, with its exception flags. x86's bf16 dot product flushes subnormals,
// so every other path must flush them too.
#pragma once

#include <cstdint>

#include "batchmm/dtype.hpp"

#ifndef __aarch64__
#include <xmmintrin.h>
#endif

namespace batchmm::cpu {

#ifdef __aarch64__

class FloatMode {
 public:
  explicit FloatMode(DType dtype) : wanted_(dtype == DType::bf16 ? kFlushSubnormals : 0) {
    asm volatile("mrs %0, fpcr" : "=r"(saved_control_));
    set(saved_control_, wanted_, 0);
  }
  ~FloatMode() { set(wanted_, saved_control_, saved_flags_); }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

  /// Whether a result that x86 rounds up to the least normal number could be flushed.
  static bool can_flush_too_much(DType dtype) { return dtype == DType::bf16; }
  /// Whether that may have happened on this thread.
  [[nodiscard]] bool may_have_flushed_too_much() const {
    return wanted_ == kFlushSubnormals && (flags() & kUnderflow) != 0;
  }

 private:
  static constexpr std::uint64_t kFlushSubnormals = 1U << 24;  // In results, and in inputs.
  static constexpr std::uint64_t kUnderflow = 1U << 3;

  static std::uint64_t flags() {
    std::uint64_t value = 0;
    asm volatile("mrs %0, fpsr" : "=r"(value) : : "memory");
    return value;
  }
  static void set(std::uint64_t old_control, std::uint64_t control, std::uint64_t flags) {
    if (control != old_control) asm volatile("msr fpcr, %0" : : "r"(control) : "memory");
    asm volatile("msr fpsr, %0" : : "r"(flags) : "memory");
  }

  std::uint64_t wanted_;
  std::uint64_t saved_control_ = 0;
  std::uint64_t saved_flags_ = flags();
};

#else

class FloatMode {
 public:
  explicit FloatMode(DType dtype) : saved_(_mm_getcsr()) {
    const unsigned wanted = kNearestEvenNoTraps | (dtype == DType::bf16 ? kFlushSubnormals : 0);
    if ((saved_ & ~kFlags) != wanted) _mm_setcsr(wanted | (saved_ & kFlags));
  }
  ~FloatMode() { _mm_setcsr(saved_); }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

  static bool can_flush_too_much(DType /*dtype*/) { return false; }
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is not so on Arm
  [[nodiscard]] bool may_have_flushed_too_much() const { return false; }

 private:
  static constexpr unsigned kFlags = 0x003f;
  static constexpr unsigned kNearestEvenNoTraps = 0x1f80;
  static constexpr unsigned kFlushSubnormals = 0x8040;  // In results, and in inputs.

  unsigned saved_;
};

#endif

}  // namespace batchmm::cpu
