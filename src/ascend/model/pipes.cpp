#include "ascend/model/pipes.hpp"

#include "ascend/model/launch.hpp"

namespace batchmm::ascend::model {
namespace {

using Kind = Instruction::Kind;

// With this unit flag an instruction turns its fractals full or empty; with 2 it only waits.
constexpr int kTurnsUnits = 3;

}  // namespace

Pipes::Pipes(Launch& launch, int group, int place, const Identity& identity,
             const std::function<void()>& kernel)
    : core(launch, group, place, identity, kernel),
      costs_(launch.machine.costs),
      moves_data_(launch.machine.options.moves_data),
      start_(costs_.launch + (launch.machine.options.first_launch ? costs_.first_launch : 0) +
             costs_.kernel_set_up) {
  state(Pipe::scalar).free_at = start_;
  state(Pipe::scalar).busy = costs_.kernel_set_up;
}

void Pipes::advance() {
  for (bool moved = true; moved;) {
    moved = issue();
    for (State& pipe : std::span(states_).subspan(1)) {
      if (!pipe.empty()) moved |= drain(pipe);
    }
  }
}

bool Pipes::issue() {
  State& scalar = state(Pipe::scalar);
  bool moved = drain(scalar);
  while (scalar.empty()) {
    Instruction* instruction = core.peek();
    if (instruction == nullptr) break;
    State& pipe = state(instruction->pipe);
    if (pipe.pushed - pipe.popped == kQueueDepth) break;
    const std::size_t slot = pipe.pushed++ % kQueueDepth;
    scalar.free_at = std::max(scalar.free_at + costs_.issue, pipe.vacated_at[slot]);
    scalar.busy += costs_.issue;
    instruction->issued_at = scalar.free_at;
    if (scalar_clock_) instruction->scalar_clock = scalar_clock_;
    pipe.queue[slot] = instruction;
    core.pop();
    moved = true;
    if (&pipe == &scalar) drain(scalar);
  }
  return moved;
}

bool Pipes::drain(State& pipe) {
  const std::uint64_t before = pipe.popped;
  while (!pipe.empty() && !pipe.transferring && execute(pipe, pipe.front())) retire(pipe);
  return pipe.popped != before;
}

void Pipes::retire(State& pipe) {
  core.recycle(pipe.front());
  pipe.vacated_at[pipe.popped++ % kQueueDepth] = pipe.begun.start;
}

std::shared_ptr<const Clock> Pipes::clock_after(Pipe pipe) {
  if (!moves_data_) return nullptr;
  auto clock = std::make_shared<Clock>(state(pipe).clock);
  clock->near[agent(pipe).slot] = state(pipe).count;
  return clock;
}

bool Pipes::execute(State& pipe, Instruction& instruction) {
  if (instruction.scalar_clock) pipe.clock.join(*instruction.scalar_clock);
  const double now = pipe.begun.start = std::max(pipe.free_at, instruction.issued_at);
  const auto signal = [&](double latency) {
    return Signal{std::max(now, pipe.done_at) + latency, instruction.origin,
                  clock_after(instruction.pipe)};
  };
  switch (instruction.kind) {
    case Kind::work: return begin_work(pipe, instruction, now);
    case Kind::wait: return wait(pipe, instruction, now);
    case Kind::barrier_on_all: return wait_for_all(now);
    case Kind::set: instruction.flag->set(signal(Costs::kFlagLatency)); break;
    case Kind::cross_core_set:
      if (instruction.rendezvous->arrive(core, signal(Costs::kCrossCoreLatency))) {
        for (const Flag* flag : instruction.rendezvous->receivers) core.launch.wake(flag->owner);
      }
      break;
    case Kind::barrier:
      pipe.free_at = pipe.begun.start = std::max(now, pipe.done_at);
      pipe.clock.near[agent(instruction.pipe).slot] = pipe.count;
      break;
  }
  return true;
}

bool Pipes::wait(State& pipe, const Instruction& instruction, double now) {
  if (!instruction.flag->is_set()) return false;
  const Signal signal = instruction.flag->take(now);
  pipe.free_at = pipe.begun.start = signal.time;
  if (!signal.clock) return true;
  pipe.clock.join(*signal.clock);
  if (instruction.pipe == Pipe::scalar) scalar_clock_ = std::make_shared<const Clock>(pipe.clock);
  return true;
}

bool Pipes::wait_for_all(double now) {
  if (!std::ranges::all_of(std::span(states_).subspan(1), &State::empty)) return false;
  State& scalar = state(Pipe::scalar);
  scalar.free_at = std::max(now, end());
  if (!moves_data_) return true;
  for (int pipe = 0; pipe < kPipeCount; ++pipe) scalar.clock.join(*clock_after(Pipe(pipe)));
  scalar_clock_ = std::make_shared<const Clock>(scalar.clock);
  return true;
}

bool Pipes::begin_work(State& pipe, Instruction& instruction, double now) {
  Begun begun{.ready = now, .start = now, .latency = instruction.latency, .progress = {}};
  if (instruction.unit_flag != 0) {
    const auto turn = core.unit_flags.await(instruction.units, instruction.pipe == Pipe::fixpipe);
    if (!turn) return false;
    if (*turn != nullptr) {
      begun.start = std::max(now, (*turn)->start);
      begun.earliest_end = (*turn)->end;
      if ((*turn)->clock) pipe.clock.join(*(*turn)->clock);
    }
  }
  pipe.begun = begun;
  ++pipe.count;
  if (instruction.effect) apply_effect(pipe, instruction);

  if (instruction.transfer.buffer == nullptr) {
    end_work(pipe, instruction, begun.start + instruction.cycles);
    return true;
  }
  pipe.free_at = begun.start;
  // Published first launches show the cost of pages in their loads, and not in their writes.
  if (core.launch.machine.options.first_launch && !instruction.transfer.writes)
    pipe.free_at += walk_pages(instruction.transfer);
  pipe.transferring = true;
  core.launch.request_turn(*this, instruction.pipe, pipe.free_at);
  return false;
}

double Pipes::walk_pages(const Transfer& transfer) {
  const std::int64_t first = transfer.buffer->address + transfer.region.start;
  const std::int64_t end = transfer.buffer->address + transfer.region.end();
  // Runs that lie more than a page apart touch one each.
  const std::int64_t step =
      std::max(kPageBytes, (end - first) / transfer.region.runs() - transfer.region.run);
  double cycles = 0;
  for (std::int64_t at = round_down(first, kPageBytes); at < end; at += step)
    cycles += pages_.insert(at / kPageBytes).second ? costs_.page_walk : 0;
  return cycles;
}

void Pipes::apply_effect(State& pipe, const Instruction& instruction) {
  const Effect& effect = *instruction.effect;
  core.launch.machine.races.check(instruction.origin, agent(instruction.pipe), pipe.count,
                                  pipe.clock, effect.self_ordering, effect.accesses);
  effect.apply();
  // The scalar unit finishes a read before it issues anything else.
  if (instruction.pipe == Pipe::scalar && effect.accesses.front().use == Use::read)
    scalar_clock_ = clock_after(Pipe::scalar);
  core.launch.machine.check_results(instruction.origin, effect.accesses);
}

void Pipes::move_piece(Pipe which) {
  Launch& launch = core.launch;
  State& pipe = state(which);
  const Instruction& instruction = pipe.front();
  const Transfer& transfer = instruction.transfer;
  const Piece piece = launch.machine.memory.move_piece(transfer, pipe.begun.progress, pipe.free_at);
  const double cycles = instruction.cycles * static_cast<double>(piece.bytes) /
                        static_cast<double>(transfer.region.bytes());
  double end = pipe.free_at + cycles;
  if (!transfer.writes) {
    // A pipe's least time for a transfer does not hold the port.
    const auto line_bytes =
        static_cast<double>((piece.hit_lines + piece.missed_lines) * kLineBytes);
    double& port = launch.read_port(core.group);
    port = std::max(port, pipe.free_at) +
           line_bytes / static_cast<double>(launch.machine.chip.l2_bytes_per_cycle);
    end = std::max(end, port);
    launch.report.l2_hit_bytes += piece.hit_lines * kLineBytes;
    launch.report.l2_miss_bytes += piece.missed_lines * kLineBytes;
    if (piece.ready > pipe.free_at)
      pipe.begun.latency = instruction.latency + costs_.memory_latency;
  }
  pipe.free_at = std::max(end, piece.ready);
  if (!pipe.begun.progress.finished(transfer.region))
    return launch.request_turn(*this, which, pipe.free_at);

  if (!transfer.writes) {
    launch.reads[transfer.buffer->index].bytes += instruction.bytes;
    ++launch.reads[transfer.buffer->index].transfers;
  }
  pipe.transferring = false;
  end_work(pipe, instruction, pipe.free_at);
  retire(pipe);
  launch.wake(core);
}

void Pipes::end_work(State& pipe, const Instruction& instruction, double end) {
  Launch& launch = core.launch;
  const Begun& begun = pipe.begun;
  pipe.free_at = std::max(end, begun.earliest_end);
  const double done = std::max(pipe.done_at, pipe.free_at + begun.latency);
  // As in the profiler, the fixpipe counts as busy while it waits for the unit flag.
  const bool counts_wait = instruction.pipe == Pipe::fixpipe;
  const double busy_from = std::max(pipe.done_at, counts_wait ? begun.ready : begun.start);
  pipe.busy += done - busy_from;
  if (counts_wait) report_.fixpipe_waiting_us += std::max(0.0, begun.start - busy_from);
  const double shown_from = std::max(pipe.done_at, begun.start);
  pipe.done_at = done;

  if (instruction.unit_flag == kTurnsUnits) {
    core.unit_flags.turn(instruction.units, instruction.pipe == Pipe::cube,
                         {begun.start + Costs::kMmadLatency, pipe.free_at, instruction.origin,
                          clock_after(instruction.pipe)});
  }
  if (instruction.path != Path::none) {
    Traffic& traffic = launch.report.paths[static_cast<int>(instruction.path)];
    traffic.bytes += instruction.bytes;
    ++traffic.transfers;
  }
  report_.worked = true;
  if (launch.spans_per_core == 0) return;
  report_.spans_cut = report_.spans.size() == launch.spans_per_core;
  if (report_.spans_cut) return;
  const auto cycles_per_us = static_cast<double>(launch.machine.chip.clock_mhz);
  const GlobalBuffer* buffer = instruction.transfer.buffer;
  const Origin& origin = instruction.origin;
  report_.spans.push_back({instruction.pipe, origin.call, buffer ? buffer->name : "",
                           origin.site.file_name(), origin.site.line(), instruction.bytes,
                           shown_from / cycles_per_us, done / cycles_per_us});
}

std::vector<const Instruction*> Pipes::stuck() const {
  std::vector<const Instruction*> waiting;
  for (const State& pipe : states_) {
    if (!pipe.empty() && pipe.front().kind != Kind::barrier_on_all)
      waiting.push_back(&pipe.front());
  }
  return waiting;
}

double Pipes::end() const {
  double end = 0;
  for (const State& pipe : states_) end = std::max({end, pipe.free_at, pipe.done_at});
  return end;
}

CoreReport Pipes::take_report() {
  const auto cycles_per_us = static_cast<double>(core.launch.machine.chip.clock_mhz);
  report_.is_cube = core.name.is_cube;
  report_.index = core.name.index;
  for (int pipe = 0; pipe < kPipeCount; ++pipe)
    report_.busy_us[pipe] = states_[pipe].busy / cycles_per_us;
  report_.fixpipe_waiting_us /= cycles_per_us;
  return std::move(report_);
}

}  // namespace batchmm::ascend::model
