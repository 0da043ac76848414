// The three ways in which one pipe tells another that its work is done.
#pragma once

#include <optional>

#include "ascend/model/races.hpp"

namespace batchmm::ascend::model {

class Core;

struct Signal {
  double time;
  Origin origin;
  std::shared_ptr<const Clock> clock;  ///< Null if the device only times.
};

/// A bit between two pipes, or a counter that other cores raise.
class Flag {
 public:
  Flag(Core& owner, int id, int capacity) : owner(owner), id(id), capacity_(capacity) {}

  void set(Signal signal);
  [[nodiscard]] bool is_set() const { return !signals_.empty(); }
  /// The oldest signal, with the time at which a pipe that waits from `now` may go on.
  Signal take(double now);
  /// For the end of a kernel.
  void require_clear() const;

  Core& owner;  ///< The core that waits.
  const int id;
  /// The SetFlag that no WaitFlag has yet followed in the program.
  std::optional<Origin> unanswered;
  int early_waits = 0;  ///< WaitFlags that stand before their SetFlag in the program.

 private:
  [[noreturn]] void overflow(const Signal& signal) const;

  // Pipes are not simulated in the order of time, so more may be here than the hardware would hold.
  std::vector<Signal> signals_;
  const int capacity_;
  double last_taken_at_ = 0;
};

/// Raises the receivers' counters once for each time that every sender has arrived.
class Rendezvous {
 public:
  Rendezvous(std::vector<Core*> senders, std::vector<Flag*> receivers, bool across_groups);

  /// True if the counters rose.
  bool arrive(const Core& sender, Signal signal);
  void require_clear() const;

  const std::vector<Flag*> receivers;

 private:
  const std::vector<Core*> senders_;
  const bool across_groups_;
  std::vector<std::vector<Signal>> arrivals_;
};

/// The full or empty bit of each fractal of L0C, by which the fixpipe follows close behind an Mmad,
/// and the next Mmad close behind the fixpipe.
class UnitFlags {
 public:
  /// The instruction that last turned a fractal full or empty.
  struct Turn {
    double start, end;
    Origin origin;
    std::shared_ptr<const Clock> clock;
  };

  explicit UnitFlags(std::int64_t l0c_bytes) : l0c_bytes_(l0c_bytes) {}

  /// Empty unless all of `region` is so; else the latest turn among it, or null for none.
  std::optional<const Turn*> await(const Region& region, bool full);
  void turn(const Region& region, bool full, Turn turn);
  void require_clear() const;

 private:
  struct Fractal {
    bool full = false;
    std::shared_ptr<const Turn> turn;
  };

  const std::int64_t l0c_bytes_;
  std::vector<Fractal> fractals_;
};

}  // namespace batchmm::ascend::model
