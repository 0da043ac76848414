// Changes stacks without swapcontext(), which spends most of its time in a system call for the
// signal mask. A stopped stack is known by its stack pointer.
#pragma once

namespace batchmm::ascend::model {

/// Readies the stack that ends at `top`, a multiple of 16, to call `entry`, which must not return.
void* prepare_stack(char* top, void (*entry)());

/// Stores this stack in `from` and goes on with `to`. Each keeps its own floating-point mode.
extern "C" void batchmm_switch_stack(void** from, void* to);

}  // namespace batchmm::ascend::model
