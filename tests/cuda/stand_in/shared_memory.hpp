// A block's shared memory. It faults on any two accesses that only luck would put in order,
// whichever order the stand-in's threads happen to run in.
#pragma once

#include <cstdint>
#include <vector>

namespace batchmm::stand_in {

class SharedMemory {
 public:
  /// It starts as NaN in every type.
  explicit SharedMemory(std::size_t bytes) : bytes_(bytes, '\xff'), cells_(bytes / kCellBytes) {}

  void read(int thread, int at, void* to, int bytes, int alignment);
  void write(int thread, int at, const void* from, int bytes, int alignment);
  /// An asynchronous copy owns its bytes from its start until its thread has waited for it.
  void start_copy(int thread, int at, int bytes);
  void finish_copy(int thread, int at, const void* from, int bytes);
  void pass_barrier() { ++phase_; }

 private:
  static constexpr int kCellBytes = 2;
  static constexpr std::int16_t kSeveral = -1;

  struct Cell {
    std::uint32_t written_in = 0, read_in = 0;
    std::int16_t writer = 0, reader = 0;
    bool is_awaited = false;
  };

  template <class Visit>
  void access(int thread, int at, int bytes, int alignment, const Visit& visit);

  std::vector<char> bytes_;
  std::vector<Cell> cells_;
  std::uint32_t phase_ = 1;
};

}  // namespace batchmm::stand_in
