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

/// Scratch for one call and its whole team. The calling thread borrows it from its own store and
/// puts it back for its next call, so workers never allocate and nothing can fail once they have
/// started.
class TeamScratch {
 public:
  explicit TeamScratch(std::int64_t bytes);
  ~TeamScratch();
  TeamScratch(const TeamScratch&) = delete;
  TeamScratch& operator=(const TeamScratch&) = delete;

  [[nodiscard]] char* data() const { return block_.memory.get(); }
  [[nodiscard]] std::int64_t size() const { return block_.bytes; }

 private:
  struct Block {
    Memory memory;
    std::int64_t bytes = 0;
  };

  Block block_;
};

}  // namespace batchmm::cpu
