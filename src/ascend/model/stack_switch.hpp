// Changes from one stack to another. A stopped stack is known by what it has saved on itself.
#pragma once

#include <span>

namespace batchmm::ascend::model {

/// Readies a stack, whose end is a multiple of 16, to call `entry`, which must not return.
void* prepare_stack(std::span<char> stack, void (*entry)());

/// Stores this stack in `from` and goes on with `to`. Each keeps its own floating-point mode.
extern "C" void batchmm_switch_stack(void** from, void* to);

}  // namespace batchmm::ascend::model
