#include "shared_memory.hpp"

#include <cstring>

#include "state.hpp"

namespace batchmm::stand_in {

template <class Visit>
void SharedMemory::access(int thread, int at, int bytes, int alignment, const Visit& visit) {
  if (at < 0 || at + bytes > std::ssize(bytes_)) fault("shared byte ", at, " is out of bounds");
  if (at % alignment != 0) fault("shared byte ", at, " is not aligned to ", alignment);
  for (int i = at; i < at + bytes; i += kCellBytes) {
    Cell& cell = cells_[i / kCellBytes];
    if (cell.is_awaited) fault("shared byte ", i, " is used while a copy to it is under way");
    if (cell.written_in == phase_ && cell.writer != thread)
      fault("thread ", thread, " races with thread ", cell.writer, "'s write of shared byte ", i);
    visit(cell);
  }
}

void SharedMemory::read(int thread, int at, void* to, int bytes, int alignment) {
  access(thread, at, bytes, alignment, [&](Cell& cell) {
    cell.reader = cell.read_in == phase_ && cell.reader != thread ? kSeveral : thread;
    cell.read_in = phase_;
  });
  std::memcpy(to, &bytes_[at], bytes);
}

void SharedMemory::write(int thread, int at, const void* from, int bytes, int alignment) {
  access(thread, at, bytes, alignment, [&](Cell& cell) {
    if (cell.read_in == phase_ && cell.reader != thread)
      fault("thread ", thread, " races with a read of shared byte ", at);
    cell.writer = thread;
    cell.written_in = phase_;
  });
  std::memcpy(&bytes_[at], from, bytes);
}

void SharedMemory::start_copy(int thread, int at, int bytes) {
  constexpr char kAnything[16] = {};
  write(thread, at, kAnything, bytes, bytes);
  for (int i = at; i < at + bytes; i += kCellBytes) cells_[i / kCellBytes].is_awaited = true;
}

void SharedMemory::finish_copy(int thread, int at, const void* from, int bytes) {
  for (int i = at; i < at + bytes; i += kCellBytes) cells_[i / kCellBytes].is_awaited = false;
  write(thread, at, from, bytes, bytes);
}

}  // namespace batchmm::stand_in
