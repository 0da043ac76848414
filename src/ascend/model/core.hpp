// One core as its kernel sees it: buffers, flags, and the stream of instructions that it issues.
#pragma once

#include <deque>

#include "ascend/model/fiber.hpp"
#include "ascend/model/flags.hpp"
#include "ascend/model/instruction.hpp"
#include "batchmm/ascend_model/ascendc_sync.hpp"

namespace batchmm::ascend::model {

class Launch;

class Core {
 public:
  /// `place` is 0 for a group's cube core, and 1 or 2 for its vector cores.
  Core(Launch& launch, int group, int place, const Identity& identity,
       const std::function<void()>& kernel);

  /// The one whose kernel is running on this thread. Throws Error outside a launch.
  static Core& current();

  [[nodiscard]] bool has_pipe(Pipe pipe) const;
  [[nodiscard]] std::int64_t capacity(Space space) const;
  Memory& memory(Space space);
  Flag& flag(Pipe from, Pipe to, int id);
  /// Mode 4 has counters of its own.
  Flag& counter(int mode, int id);
  void require_flags_clear() const;

  /// For the kernel: a new instruction at the end of the stream, to be filled in.
  Instruction& append(Instruction::Kind kind, Pipe pipe, const Origin& origin);
  /// For the kernel: returns once the scalar unit has issued the whole stream.
  void catch_up() { fiber_.pause(); }

  /// The next instruction to issue, running the kernel on if need be; null after its last.
  Instruction* peek();
  void pop() { ++next_; }
  void recycle(Instruction& instruction);

  Launch& launch;
  const int group, place;
  const CoreName name;
  const Identity identity;
  Controls controls;
  UnitFlags unit_flags;

 private:
  Flag& flag_at(int index, int id, int capacity);

  Fiber fiber_;
  std::array<std::optional<Memory>, kSpaceCount> memories_;
  std::vector<std::unique_ptr<Flag>> flags_;
  std::deque<Instruction> pool_;
  std::vector<Instruction*> spare_;
  std::vector<Instruction*> stream_;
  std::size_t next_ = 0;
};

}  // namespace batchmm::ascend::model
