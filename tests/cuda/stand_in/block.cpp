#include "block.hpp"

#include <algorithm>

#include "ascend/model/fiber.hpp"
#include "cuda/kernels/params.hpp"
#include "state.hpp"

namespace batchmm::stand_in {
namespace {

using cuda::kThreads;
using cuda::kWarp;

enum class Stop { block, warp, end };

struct Lane {
  Thread thread{};
  Stop stop = Stop::end;
  WarpOperation operation = nullptr;
  void* argument = nullptr;
  const std::function<void()>* kernel = nullptr;
  const std::function<void()> body = [this] {
    for (;;) {
      (*kernel)();
      pause(Stop::end, nullptr);
    }
  };
  ascend::model::Fiber fiber{body};

  void pause(Stop at, WarpOperation doing) {
    stop = at;
    operation = doing;
    fiber.pause();
  }
};

Lane* running = nullptr;

Stop run_warp(std::span<Lane> warp) {
  for (;;) {
    std::array<void*, kWarp> arguments{};
    for (int i = 0; i < kWarp; ++i) {
      running = &warp[i];
      running->fiber.resume();
      if (running->stop != warp[0].stop || running->operation != warp[0].operation)
        fault("the lanes of a warp went different ways, at thread ", running->thread.index);
      arguments.at(i) = running->argument;
    }
    if (warp[0].stop != Stop::warp) return warp[0].stop;
    warp[0].operation(arguments);
  }
}

void run_block(std::span<Lane> lanes, SharedMemory& shared) {
  for (Stop stop = Stop::block; stop == Stop::block; shared.pass_barrier()) {
    stop = run_warp(lanes.first(kWarp));
    for (int first = kWarp; first < kThreads; first += kWarp) {
      if (run_warp(lanes.subspan(first, kWarp)) != stop) fault("some warps skipped a barrier");
    }
  }
  for (const Lane& lane : lanes) {
    if (!std::ranges::all_of(lane.thread.copy_groups, &std::vector<Copy>::empty))
      fault("thread ", lane.thread.index, " ended while a copy was under way");
  }
}

}  // namespace

Thread& this_thread() { return running->thread; }

void meet_block() { running->pause(Stop::block, nullptr); }

void meet_warp(WarpOperation operation, void* argument) {
  running->argument = argument;
  running->pause(Stop::warp, operation);
}

void run_grid(int blocks, std::size_t shared_bytes, const std::function<void()>& kernel) {
  // Fibers are slow to make, so they are kept, unless a fault leaves them inside a kernel.
  static std::vector<Lane> kept;
  std::vector<Lane> lanes = kept.empty() ? std::vector<Lane>(kThreads) : std::move(kept);
  for (int block = 0; block < blocks; ++block) {
    SharedMemory shared(shared_bytes);
    for (int i = 0; i < kThreads; ++i) {
      lanes[i].thread = {i, block, blocks, &shared, {{}}};
      lanes[i].kernel = &kernel;
    }
    run_block(lanes, shared);
  }
  kept = std::move(lanes);
}

}  // namespace batchmm::stand_in
