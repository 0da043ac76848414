#include "cpu/runtime/memory.hpp"

#include <sys/mman.h>

#include <utility>

#include "cpu/runtime/per_thread.hpp"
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

TeamScratch::TeamScratch(std::int64_t bytes) {
  if (auto* kept = per_thread<Block>()) std::swap(block_, *kept);
  if (bytes <= block_.bytes) return;
  block_ = {};
  block_ = {allocate(bytes, "scratch"), bytes};
}

TeamScratch::~TeamScratch() {
  if (auto* kept = per_thread<Block>()) std::swap(block_, *kept);
}

}  // namespace batchmm::cpu
