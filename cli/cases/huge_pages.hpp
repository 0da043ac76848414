#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace batchmm::cases {

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// A hint to the system, for the whole huge pages that lie within the memory.
inline void prefer_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
    madvise(memory, bytes & -kHugePage, MADV_HUGEPAGE);
}

}  // namespace batchmm::cases
