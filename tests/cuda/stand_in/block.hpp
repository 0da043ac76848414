// Runs a kernel's blocks one after another. Each thread is a fiber, which runs until it must meet
// its warp or its block.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "shared_memory.hpp"

namespace batchmm::stand_in {

struct Copy {
  int to, bytes;
  std::array<char, 16> value;
};

/// Is given each lane's argument, once all 32 have come.
using WarpOperation = void (*)(std::span<void* const> lanes);

struct Thread {
  int index, block, blocks;
  SharedMemory* shared;
  std::deque<std::vector<Copy>> copy_groups;  ///< The last is still open.
};

/// These three are for a kernel's threads to call.
Thread& this_thread();
void meet_block();
void meet_warp(WarpOperation operation, void* argument);

void run_grid(int blocks, std::size_t shared_bytes, const std::function<void()>& kernel);

}  // namespace batchmm::stand_in
