// Handles are numbers that are never used twice. So one that was destroyed, used up or made for
// another kind of object is found out, where a pointer would be followed.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "status.hpp"

namespace batchmm::aclnn {

inline void* new_handle() {
  static std::atomic<std::uintptr_t> last = 0;
  return reinterpret_cast<void*>(++last);  // NOLINT(performance-no-int-to-ptr): never followed
}

template <class Object>
class Registry {
 public:
  /// Never destroyed, since a program's static destructors may still free things.
  static Registry& instance() {
    static Registry& registry = *new Registry;
    return registry;
  }

  void* add(std::shared_ptr<Object> object) {
    const std::scoped_lock lock(mutex_);
    void* handle = new_handle();
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  /// Null if there is none.
  std::shared_ptr<Object> find(const void* handle) const {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second;
  }

  std::shared_ptr<Object> remove(const void* handle) {
    const std::scoped_lock lock(mutex_);
    auto node = objects_.extract(handle);
    return node ? std::move(node.mapped()) : nullptr;
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<const void*, std::shared_ptr<Object>> objects_;
};

template <class Object>
std::shared_ptr<Object> require_live(std::shared_ptr<Object> object, const char* name, int status) {
  if (!object) fail(status, name, " has been destroyed or used up, or was never created");
  return object;
}

template <class Object>
std::shared_ptr<Object> look_up(const void* handle, const char* name,
                                int status = ACLNN_ERR_PARAM_INVALID) {
  return require_live(Registry<Object>::instance().find(handle), name, status);
}

template <class Object>
std::shared_ptr<Object> take_out(const void* handle, const char* name,
                                 int status = ACLNN_ERR_PARAM_INVALID) {
  return require_live(Registry<Object>::instance().remove(handle), name, status);
}

}  // namespace batchmm::aclnn
