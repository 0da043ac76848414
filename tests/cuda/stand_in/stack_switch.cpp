// For x86-64, in place of the library's. Every lane changes stacks at every barrier and warp-wide
// instruction, and glibc's system calls for the signal mask would take most of the tests' time.
#include "ascend/model/stack_switch.hpp"

#include <cstdint>
#include <new>

namespace batchmm::ascend::model {
namespace {

// What the switch leaves on a stopped stack: all that the ABI has a callee preserve.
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

}  // namespace

void* prepare_stack(std::span<char> stack, void (*entry)()) {
  return new (stack.last(sizeof(Frame)).data()) Frame(entry);
}

}  // namespace batchmm::ascend::model
