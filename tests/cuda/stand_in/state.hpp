// What the stand-in's parts share, and what tests may set and see.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <mutex>
#include <stdexcept>

#include "problem/fail.hpp"

namespace batchmm::stand_in {

/// A mistake that a GPU might punish, or might let pass until another day.
template <class... Parts>
[[noreturn]] void fault(const Parts&... parts) {
  throw std::logic_error(concat(parts...));
}

/// Held during each call, so that threads take turns. Between two calls, any other may come.
std::unique_lock<std::recursive_mutex> take_turn();

struct Controls {
  bool has_driver = true;
  /// If above 0, the call that brings this to 0 fails.
  int calls_until_failure = 0;
  int waits = 0;  ///< The times that the host has waited for a stream.
};
Controls& controls();

/// Whether this call is the one to fail.
bool must_fail();
/// Whether a capture forbids this thread the calls that allocate or wait.
bool is_forbidden_by_capture();
/// Work runs only when the host waits for its own stream, so any on another stream is missed.
void enqueue(cudaStream_t stream, std::function<void()> work);

}  // namespace batchmm::stand_in
