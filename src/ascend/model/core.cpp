#include "ascend/model/core.hpp"

#include "ascend/model/launch.hpp"

namespace batchmm::ascend::model {
namespace {

// A kernel runs this far ahead of its scalar unit, since a change of stacks is slow.
constexpr std::size_t kLookahead = 128;

constexpr int kFlagIds = 8;
constexpr int kPipeFlags = kPipeCount * kPipeCount * kFlagIds;
constexpr int kCounterIds = 32;
constexpr int kCounterCapacity = 15;

thread_local Core* running = nullptr;

// Transfers touch whole units of these sizes.
std::int64_t grain(Space space) {
  if (space == Space::l0a || space == Space::l0b) return kFractalBytes;
  return space == Space::l0c ? kSumRowBytes : kBlockBytes;
}

}  // namespace

Core::Core(Launch& launch, int group, int place, const Identity& identity,
           const std::function<void()>& kernel)
    : launch(launch),
      group(group),
      place(place),
      name{place == 0, static_cast<int>(identity.block)},
      identity(identity),
      unit_flags(launch.machine.chip.l0c_bytes),
      fiber_(kernel),
      flags_(kPipeFlags + 2 * kCounterIds) {}

Core& Core::current() {
  if (running == nullptr) fail("an Ascend C call was made outside Device::launch()");
  return *running;
}

bool Core::has_pipe(Pipe pipe) const {
  if (pipe == Pipe::scalar || pipe == Pipe::mte2) return true;
  return name.is_cube != (pipe == Pipe::vector || pipe == Pipe::mte3);
}

std::int64_t Core::capacity(Space space) const {
  const Chip& chip = launch.machine.chip;
  switch (space) {
    case Space::l1: return chip.l1_bytes;
    case Space::l0a:
    case Space::l0b: return chip.l0_bytes;
    case Space::l0c: return chip.l0c_bytes;
    case Space::bias_table: return chip.bias_table_bytes;
    default: return chip.ub_bytes;
  }
}

Memory& Core::memory(Space space) {
  std::optional<Memory>& memory = memories_[static_cast<int>(space)];
  if (!memory)
    memory.emplace(model::name(space), space, BufferRole::scratch, capacity(space), grain(space));
  return *memory;
}

Flag& Core::flag_at(int index, int id, int capacity) {
  if (!flags_[index]) flags_[index] = std::make_unique<Flag>(*this, id, capacity);
  return *flags_[index];
}

Flag& Core::flag(Pipe from, Pipe to, int id) {
  return flag_at((static_cast<int>(from) * kPipeCount + static_cast<int>(to)) * kFlagIds + id, id,
                 1);
}

Flag& Core::counter(int mode, int id) {
  return flag_at(kPipeFlags + (mode == 4 ? kCounterIds : 0) + id, id, kCounterCapacity);
}

void Core::require_flags_clear() const {
  for (const std::unique_ptr<Flag>& flag : flags_) {
    if (flag) flag->require_clear();
  }
  unit_flags.require_clear();
}

Instruction& Core::append(Instruction::Kind kind, Pipe pipe, const Origin& origin) {
  if (!has_pipe(pipe)) {
    origin.fault(kOutOfRange, "needs the ", kPipeNames[static_cast<int>(pipe)],
                 " pipe, which it lacks");
  }
  if (stream_.size() == kLookahead) catch_up();
  if (spare_.empty()) spare_.push_back(&pool_.emplace_back());
  Instruction& instruction = *stream_.emplace_back(spare_.back());
  spare_.pop_back();
  instruction.kind = kind;
  instruction.pipe = pipe;
  instruction.origin = origin;
  return instruction;
}

Instruction* Core::peek() {
  while (next_ == stream_.size()) {
    if (fiber_.ended()) return nullptr;
    stream_.clear();
    next_ = 0;
    // Also put back when the kernel throws.
    const std::unique_ptr<Core*, void (*)(Core**)> restore(&running,
                                                           [](Core** core) { *core = nullptr; });
    running = this;
    fiber_.resume();
  }
  return stream_[next_];
}

void Core::recycle(Instruction& instruction) {
  instruction.scalar_clock.reset();
  if (instruction.kind == Instruction::Kind::work) instruction.effect.reset();
  spare_.push_back(&instruction);
}

}  // namespace batchmm::ascend::model
