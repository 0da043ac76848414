// When each of a core's instructions starts and ends. The scalar unit issues them in order into the
// pipes' queues, and each pipe works through its own.
#pragma once

#include <unordered_set>

#include "ascend/model/core.hpp"

namespace batchmm::ascend::model {

class Pipes {
 public:
  Pipes(Launch& launch, int group, int place, const Identity& identity,
        const std::function<void()>& kernel);

  /// Runs on until every pipe waits for a flag or its turn at GM.
  void advance();
  /// Takes that turn.
  void move_piece(Pipe which);

  /// The instructions that wait for what has not come.
  [[nodiscard]] std::vector<const Instruction*> stuck() const;
  [[nodiscard]] double start() const { return start_; }
  [[nodiscard]] double end() const;
  CoreReport take_report();

  Core core;
  bool awake = false;

 private:
  // The work that a pipe has begun.
  struct Begun {
    double ready = 0;  // It may then have waited for the unit flag,
    double start = 0;
    double earliest_end = 0;  // and cannot overtake the instruction that turned it.
    double latency = 0;
    Progress progress;
  };

  struct State {
    [[nodiscard]] bool empty() const { return pushed == popped; }
    [[nodiscard]] Instruction& front() const { return *queue[popped % kQueueDepth]; }

    std::array<Instruction*, kQueueDepth> queue{};
    std::array<double, kQueueDepth> vacated_at{};
    std::uint64_t pushed = 0;
    std::uint64_t popped = 0;
    double free_at = 0;  // For the next instruction to start.
    double done_at = 0;  // With all so far.
    double busy = 0;
    bool transferring = false;
    Begun begun;
    std::uint32_t count = 0;  // Of the work that it has begun.
    Clock clock;
  };

  State& state(Pipe pipe) { return states_[static_cast<int>(pipe)]; }
  [[nodiscard]] Agent agent(Pipe pipe) const {
    return {core.group, core.place * kPipeCount + static_cast<int>(pipe)};
  }

  bool issue();
  bool drain(State& pipe);
  /// False if the instruction must wait. Otherwise `pipe.begun.start` is when it left the queue.
  bool execute(State& pipe, Instruction& instruction);
  bool wait(State& pipe, const Instruction& instruction, double now);
  bool wait_for_all(double now);
  bool begin_work(State& pipe, Instruction& instruction, double now);
  /// The time to look up the pages of a transfer that this core has not touched before.
  double walk_pages(const Transfer& transfer);
  void apply_effect(State& pipe, const Instruction& instruction);
  void end_work(State& pipe, const Instruction& instruction, double end);
  void retire(State& pipe);
  /// What is known to be complete once the pipe's work so far is; null if the device only times.
  [[nodiscard]] std::shared_ptr<const Clock> clock_after(Pipe pipe);

  const Costs& costs_;
  const bool moves_data_;
  const double start_;
  std::array<State, kPipeCount> states_;
  std::shared_ptr<const Clock> scalar_clock_;
  std::unordered_set<std::int64_t> pages_;
  CoreReport report_;
};

}  // namespace batchmm::ascend::model
