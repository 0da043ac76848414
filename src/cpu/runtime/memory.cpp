#include "cpu/runtime/memory.hpp"

#include <sys/mman.h>

#include "plan/indexing.hpp"
#include "problem/fail.hpp"

namespace batchmm::cpu {

Memory allocate(std::int64_t bytes, const char* purpose) {
  constexpr std::int64_t kPage = 4 << 10;
  constexpr std::int64_t kHugePage = 2 << 20;
  // Packed blocks of this size outrun the first-level TLB on small pages.
  constexpr std::int64_t kHugeFrom = 256 << 10;
  const std::int64_t alignment = bytes >= kHugeFrom ? kHugePage : kPage;
  const std::int64_t size = round_up(bytes, alignment);
  Memory memory(static_cast<char*>(std::aligned_alloc(alignment, size)));
  if (!memory) {
    throw Error(ErrorCode::out_of_memory, concat("out of memory: ", bytes, " bytes for ", purpose));
  }
  if (alignment == kHugePage) madvise(memory.get(), size, MADV_HUGEPAGE);  // Only a hint.
  return memory;
}

char* team_scratch(std::int64_t bytes) {
  thread_local struct Scratch {
    Memory memory;
    std::int64_t bytes = 0;
  } scratch;
  if (bytes > scratch.bytes) {
    scratch = {};
    scratch = {allocate(bytes, "scratch"), bytes};
  }
  return scratch.memory.get();
}

}  // namespace batchmm::cpu
