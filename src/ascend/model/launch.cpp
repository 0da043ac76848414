#include "ascend/model/launch.hpp"

#include <utility>

namespace batchmm::ascend::model {
namespace {

// Keeps a timeline to some tens of megabytes.
constexpr std::size_t kMaxSpans = 200'000;
// In mode 4, a cube core adds this to an id to reach its second vector core.
constexpr int kSecondCoreIds = 16;

}  // namespace

Launch::Launch(Machine& machine, KernelKind kind, int blocks, const std::function<void()>& kernel)
    : machine(machine), kind(kind), reads(machine.memory.buffers().size()) {
  const int groups = kind == KernelKind::vector ? (blocks + 1) / 2 : blocks;
  cores_.resize(std::size_t{kCoresPerGroup} * groups);
  read_ports_.resize(groups);
  for (int index = 0; index < std::ssize(cores_); ++index) {
    const int group = index / kCoresPerGroup;
    const int place = index % kCoresPerGroup;
    const int block = place == 0 ? group : 2 * group + place - 1;
    const bool launched = kind == KernelKind::mix ||
                          (kind == KernelKind::cube ? place == 0 : place > 0 && block < blocks);
    if (!launched) continue;
    const Identity identity{block, blocks, kind == KernelKind::mix && place == 2 ? 1 : 0};
    cores_[index] = std::make_unique<Pipes>(*this, group, place, identity, kernel);
  }
  // The last to be woken runs first.
  for (const std::unique_ptr<Pipes>& pipes : cores_) {
    if (pipes) wake(pipes->core);
  }
  std::ranges::reverse(awake_);
  if (machine.options.keeps_timeline) spans_per_core = kMaxSpans / awake_.size();
}

Core* Launch::core_at(int group, int place) const {
  const std::unique_ptr<Pipes>& pipes = cores_[group * kCoresPerGroup + place];
  return pipes ? &pipes->core : nullptr;
}

void Launch::wake(const Core& core) {
  Pipes* pipes = cores_[core.group * kCoresPerGroup + core.place].get();
  if (!std::exchange(pipes->awake, true)) awake_.push_back(pipes);
}

Rendezvous& Launch::rendezvous(Core& sender, int mode, int id) {
  const std::array key{mode, id, mode == 0 ? 0 : sender.group,
                       mode == 4 ? sender.place : std::min(sender.place, 1)};
  const auto found = rendezvous_.find(key);
  if (found != rendezvous_.end()) return found->second;
  return rendezvous_.emplace(key, make_rendezvous(sender, mode, id)).first->second;
}

Rendezvous Launch::make_rendezvous(Core& sender, int mode, int id) const {
  if (mode == 4) {
    Flag& counter =
        sender.name.is_cube
            ? core_at(sender.group, 1 + id / kSecondCoreIds)->counter(mode, id % kSecondCoreIds)
            : core_at(sender.group, 0)->counter(mode, id + (sender.place - 1) * kSecondCoreIds);
    return {{&sender}, {&counter}, false};
  }
  std::vector<Core*> senders;
  std::vector<Flag*> receivers;
  for (const std::unique_ptr<Pipes>& pipes : cores_) {
    if (!pipes || (mode != 0 && pipes->core.group != sender.group)) continue;
    const bool alike = pipes->core.name.is_cube == sender.name.is_cube;
    if (alike) senders.push_back(&pipes->core);
    if (alike != (mode == 2)) receivers.push_back(&pipes->core.counter(mode, id));
  }
  return {std::move(senders), std::move(receivers), mode == 0};
}

void Launch::require_finished() const {
  // The wait that was issued first is the likeliest cause of the others.
  const Instruction* stuck = nullptr;
  int waiting = 0;
  for (const std::unique_ptr<Pipes>& pipes : cores_) {
    if (!pipes) continue;
    for (const Instruction* instruction : pipes->stuck()) {
      ++waiting;
      if (!stuck || instruction->issued_at < stuck->issued_at) stuck = instruction;
    }
  }
  if (stuck) {
    stuck->origin.fault(
        kDeadlock, "waits for ",
        stuck->kind == Instruction::Kind::wait ? concat("id ", stuck->flag->id) : "its unit flag",
        ", which nothing can set", waiting > 1 ? concat("; ", waiting, " pipes are stuck") : "");
  }
  for (const auto& [key, rendezvous] : rendezvous_) rendezvous.require_clear();
  for (const std::unique_ptr<Pipes>& pipes : cores_) {
    if (pipes) pipes->core.require_flags_clear();
  }
}

LaunchReport Launch::run() {
  while (!awake_.empty() || !turns_.empty()) {
    if (awake_.empty()) {
      const Turn turn = turns_.top();
      turns_.pop();
      turn.pipes->move_piece(turn.pipe);
    } else {
      Pipes* pipes = awake_.back();
      awake_.pop_back();
      pipes->awake = false;
      pipes->advance();
    }
  }
  require_finished();

  const auto cycles_per_us = static_cast<double>(machine.chip.clock_mhz);
  for (const std::unique_ptr<Pipes>& pipes : cores_) {
    if (!pipes) continue;
    report.kernel_us = std::max(report.kernel_us, pipes->end() / cycles_per_us);
    report.start_up_us = pipes->start() / cycles_per_us;
    report.cores.push_back(pipes->take_report());
  }
  report.memory_us = machine.memory.bus_cycles() / cycles_per_us;
  for (const GlobalBuffer& buffer : machine.memory.buffers()) {
    if (reads[buffer.index].transfers > 0)
      report.reads.push_back({buffer.name, reads[buffer.index]});
  }
  return std::move(report);
}

}  // namespace batchmm::ascend::model
