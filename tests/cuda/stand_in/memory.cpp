#include "memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#include "state.hpp"

namespace batchmm::stand_in {
namespace {

struct Allocation {
  const char* end;
  int device;
};

auto& allocations = *new std::map<const char*, Allocation, std::greater<>>;
const bool all_memory = std::getenv("STAND_IN_ALL_MEMORY") != nullptr;

const Allocation* find(const void* address, int bytes) {
  const auto* first = static_cast<const char*>(address);
  const auto found = allocations.lower_bound(first);
  return found != allocations.end() && first + bytes <= found->second.end ? &found->second
                                                                          : nullptr;
}

}  // namespace

std::shared_ptr<char> allocate(std::size_t bytes, int device) {
  // Pages that are never touched cost nothing, so tensors may lie gigabytes apart.
  void* mapping = mmap(nullptr, bytes + 1, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  char* first = static_cast<char*>(mapping);
  std::memset(first, 0xff, std::min<std::size_t>(bytes, 1 << 20));
  allocations[first] = {first + bytes, device};
  return {first, [bytes](char* memory) {
            allocations.erase(memory);
            munmap(memory, bytes + 1);
          }};
}

bool shares_all_memory() { return all_memory; }

std::size_t live_allocations() { return allocations.size(); }

std::optional<int> device_of(const void* address) {
  if (const Allocation* found = find(address, 1)) return found->device;
  return all_memory ? std::optional(0) : std::nullopt;
}

void check_global(const void* address, int bytes, int alignment) {
  if (reinterpret_cast<std::uintptr_t>(address) % alignment != 0)
    fault("a global access is not aligned to ", alignment, " bytes");
  if (!all_memory && find(address, bytes) == nullptr)
    fault("a global access of ", bytes, " bytes is out of bounds");
}

}  // namespace batchmm::stand_in
