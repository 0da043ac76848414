#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

namespace batchmm::cpu {

struct Free {
  void operator()(char* memory) const { std::free(memory); }
};
using Memory = std::unique_ptr<char, Free>;

/// Aligned to a page at least. Throws Error, naming `purpose`, if there is not enough.
Memory allocate(std::int64_t bytes, const char* purpose);

/// Scratch for one call and its whole team. It belongs to the calling thread and is kept for that
/// thread's next call, so workers never allocate and nothing can fail once they have started.
char* team_scratch(std::int64_t bytes);

}  // namespace batchmm::cpu
