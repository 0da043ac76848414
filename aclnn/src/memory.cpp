#include "memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>

#include "acl/acl_rt.h"
#include "device.hpp"

namespace batchmm::aclnn {
namespace {

struct Buffer {
  std::size_t bytes;
  bool on_host;
};

struct Buffers {
  std::mutex mutex;
  std::map<const void*, Buffer> by_address;
};

// Never destroyed, since a program's static destructors may still free things.
Buffers& buffers() {
  static Buffers& all = *new Buffers;
  return all;
}

void allocate(void** result, std::size_t size, bool on_host) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  require_present({{on_host ? "hostPtr" : "devPtr", result}}, ACL_ERROR_INVALID_PARAM);
  if (size == 0) fail(ACL_ERROR_INVALID_PARAM, "size is 0");
  require_device();
  const std::size_t bytes = (size + 31) / 32 * 32;
  const bool huge = bytes >= 2 * kHugePage;
  void* memory = nullptr;
  if (bytes < size || posix_memalign(&memory, huge ? kHugePage : 64, bytes) != 0)
    fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "there is no memory for ", size, " bytes");
  std::unique_ptr<void, void (*)(void*)> owner(memory, std::free);
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);  // Only a hint.
  const std::scoped_lock lock(buffers().mutex);
  buffers().by_address.insert_or_assign(memory, Buffer{bytes, on_host});
  *result = owner.release();
}

void release(void* memory, bool on_host) {
  require_present({{on_host ? "hostPtr" : "devPtr", memory}}, ACL_ERROR_INVALID_PARAM);
  const std::scoped_lock lock(buffers().mutex);
  const auto found = buffers().by_address.find(memory);
  if (found == buffers().by_address.end() || found->second.on_host != on_host) {
    fail(ACL_ERROR_RT_PARAM_INVALID, "the address has been freed already, or is not from ",
         on_host ? "aclrtMallocHost" : "aclrtMalloc");
  }
  buffers().by_address.erase(found);
  std::free(memory);
}

void check_destination(const Argument& destination, std::size_t room, std::size_t count) {
  require_present({destination}, ACL_ERROR_INVALID_PARAM);
  if (count > room) {
    fail(ACL_ERROR_RT_PARAM_INVALID, "count is ", count, ", but there is room for ", room,
         " bytes");
  }
  require_within_buffer(destination.value, count, destination.name, ACL_ERROR_RT_PARAM_INVALID);
}

void copy(void* to, std::size_t room, const void* from, std::size_t count, int kind,
          aclrtStream stream) {
  if (count == 0) return;
  require_present({{"src", from}}, ACL_ERROR_INVALID_PARAM);
  check_destination({"dst", to}, room, count);
  require_within_buffer(from, count, "src", ACL_ERROR_RT_PARAM_INVALID);
  if (kind < ACL_MEMCPY_HOST_TO_HOST || kind > ACL_MEMCPY_INTER_DEVICE_TO_DEVICE)
    fail(ACL_ERROR_INVALID_PARAM, kind, " is no kind of copy");
  require_device();
  require_stream(stream);
  std::memmove(to, from, count);
}

}  // namespace

void require_within_buffer(const void* first, std::uint64_t bytes, const char* name, int status) {
  const std::scoped_lock lock(buffers().mutex);
  auto next = buffers().by_address.upper_bound(first);
  if (next == buffers().by_address.begin()) return;
  const auto& [start, buffer] = *--next;
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(first) - reinterpret_cast<std::uintptr_t>(start);
  if (offset < buffer.bytes && bytes > buffer.bytes - offset)
    fail(status, name, " needs ", bytes, " bytes, but its buffer has ", buffer.bytes - offset);
}

}  // namespace batchmm::aclnn

using namespace batchmm::aclnn;

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy /*policy*/) {
  return guarded(__func__, kRuntime, [&] { allocate(devPtr, size, /*on_host=*/false); });
}

aclError aclrtFree(void* devPtr) {
  return guarded(__func__, kRuntime, [&] { release(devPtr, /*on_host=*/false); });
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
  return guarded(__func__, kRuntime, [&] { allocate(hostPtr, size, /*on_host=*/true); });
}

aclError aclrtFreeHost(void* hostPtr) {
  return guarded(__func__, kRuntime, [&] { release(hostPtr, /*on_host=*/true); });
}

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                     aclrtMemcpyKind kind) {
  return guarded(__func__, kRuntime, [&] { copy(dst, destMax, src, count, kind, nullptr); });
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  return guarded(__func__, kRuntime, [&] { copy(dst, destMax, src, count, kind, stream); });
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
  return guarded(__func__, kRuntime, [&] {
    if (count == 0) return;
    check_destination({"devPtr", devPtr}, maxCount, count);
    require_device();
    std::memset(devPtr, value, count);
  });
}
