#include "ascend/model/stack_switch.hpp"

#include <cstdint>
#include <new>

namespace batchmm::ascend::model {
namespace {

// A Frame is what the switch leaves on a stopped stack: all that the ABI has a callee preserve.
#ifdef __x86_64__

struct Frame {
  explicit Frame(void (*entry)()) : resume_at(entry) {
    asm volatile("stmxcsr %0; fnstcw %1" : "=m"(mxcsr), "=m"(x87_control));
  }
  std::uint32_t mxcsr = 0;
  std::uint16_t x87_control = 0;
  std::uint64_t registers[6]{};
  void (*resume_at)();
  void* caller_of_entry = nullptr;  // Ends a backtrace, and aligns the stack as a call would.
};
static_assert(sizeof(Frame) == 72);

asm(R"(
  .pushsection .text
  .globl batchmm_switch_stack
  .hidden batchmm_switch_stack
  .type batchmm_switch_stack, @function
batchmm_switch_stack:
  .irp saved, rbp, rbx, r12, r13, r14, r15
  push %\saved
  .endr
  sub $8, %rsp
  stmxcsr (%rsp)
  fnstcw 4(%rsp)
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  ldmxcsr (%rsp)
  fldcw 4(%rsp)
  add $8, %rsp
  .irp saved, r15, r14, r13, r12, rbx, rbp
  pop %\saved
  .endr
  ret
  .size batchmm_switch_stack, . - batchmm_switch_stack
  .popsection
)");

#else

struct Frame {
  explicit Frame(void (*entry)()) : resume_at(entry) { asm volatile("mrs %0, fpcr" : "=r"(fpcr)); }
  std::uint64_t registers[20]{};  // A null x30 ends a backtrace.
  std::uint64_t fpcr = 0;
  void (*resume_at)();
};
static_assert(sizeof(Frame) == 176);

asm(R"(
  .pushsection .text
  .balign 4
  .globl batchmm_switch_stack
  .hidden batchmm_switch_stack
  .type batchmm_switch_stack, %function
batchmm_switch_stack:
  .macro each_pair move
  \move x19, x20, [sp, 0]
  \move x21, x22, [sp, 16]
  \move x23, x24, [sp, 32]
  \move x25, x26, [sp, 48]
  \move x27, x28, [sp, 64]
  \move x29, x30, [sp, 80]
  \move d8, d9, [sp, 96]
  \move d10, d11, [sp, 112]
  \move d12, d13, [sp, 128]
  \move d14, d15, [sp, 144]
  .endm
  sub sp, sp, 176
  each_pair stp
  mrs x2, fpcr
  stp x2, x30, [sp, 160]
  mov x2, sp
  str x2, [x0]
  mov sp, x1
  each_pair ldp
  ldp x2, x3, [sp, 160]
  msr fpcr, x2
  add sp, sp, 176
  ret x3
  .size batchmm_switch_stack, . - batchmm_switch_stack
  .popsection
)");

#endif

}  // namespace

void* prepare_stack(char* top, void (*entry)()) { return new (top - sizeof(Frame)) Frame(entry); }

}  // namespace batchmm::ascend::model
