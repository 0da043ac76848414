// One launch of a kernel. Each core's pipes run ahead as far as their flags allow; only transfers
// to and from GM, which share the bus and L2, are taken in the order of time.
#pragma once

#include <map>
#include <queue>

#include "ascend/model/machine.hpp"
#include "ascend/model/pipes.hpp"

namespace batchmm::ascend::model {

class Launch {
 public:
  Launch(Machine& machine, KernelKind kind, int blocks, const std::function<void()>& kernel);

  LaunchReport run();

  /// Null if that core was not launched.
  [[nodiscard]] Core* core_at(int group, int place) const;
  /// Where `sender` arrives with a CrossCoreSetFlag.
  Rendezvous& rendezvous(Core& sender, int mode, int id);

  /// Something that `core` may be waiting for has happened.
  void wake(const Core& core);
  /// Calls `pipes.move_piece(pipe)` when no transfer has an earlier turn.
  void request_turn(Pipes& pipes, Pipe pipe, double time) {
    turns_.push({time, requests_++, &pipes, pipe});
  }
  /// When the group's one port for reads from L2 is free.
  double& read_port(int group) { return read_ports_[group]; }

  Machine& machine;
  const KernelKind kind;
  LaunchReport report;         ///< Pipes add to its traffic.
  std::vector<Traffic> reads;  ///< Of each buffer.
  std::size_t spans_per_core = 0;

 private:
  struct Turn {
    double time;
    std::int64_t order;
    Pipes* pipes;
    Pipe pipe;

    bool operator>(const Turn& other) const {
      return time != other.time ? time > other.time : order > other.order;
    }
  };

  [[nodiscard]] Rendezvous make_rendezvous(Core& sender, int mode, int id) const;
  void require_finished() const;

  std::vector<std::unique_ptr<Pipes>> cores_;  // kCoresPerGroup places for each group.
  std::vector<Pipes*> awake_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
  std::int64_t requests_ = 0;
  std::vector<double> read_ports_;
  std::map<std::array<int, 4>, Rendezvous> rendezvous_;
};

}  // namespace batchmm::ascend::model
