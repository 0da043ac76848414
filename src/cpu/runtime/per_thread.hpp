#pragma once

namespace batchmm::cpu {

/// The calling thread's own T. Null once that is destroyed, since the destructor of another static
/// or thread-local object may still multiply.
template <class T>
T* per_thread() {
  thread_local bool destroyed = false;
  if (destroyed) return nullptr;
  thread_local struct Store : T {
    ~Store() { destroyed = true; }
  } kept;
  return &kept;
}

}  // namespace batchmm::cpu
