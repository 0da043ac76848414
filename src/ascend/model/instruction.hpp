// What a kernel's call leaves for a pipe to do.
#pragma once

#include <functional>
#include <memory>

#include "ascend/model/global_memory.hpp"
#include "ascend/model/races.hpp"

namespace batchmm::ascend::model {

class Flag;
class Rendezvous;

/// What an instruction does to data. A device that only times has none.
struct Effect {
  std::vector<Access> accesses;  ///< The reads come first.
  std::function<void()> apply;
  bool self_ordering = false;  ///< As in RaceChecker::check().
};

struct Instruction {
  enum class Kind : std::uint8_t { work, set, cross_core_set, wait, barrier, barrier_on_all };

  Kind kind;
  Pipe pipe;
  Origin origin;
  double issued_at;
  std::shared_ptr<const Clock> scalar_clock;  ///< What the scalar unit had waited for by then.

  Flag* flag;              ///< For set and wait.
  Rendezvous* rendezvous;  ///< For cross_core_set.

  // For work.
  double cycles, latency;
  Path path;
  std::int64_t bytes;
  int unit_flag;  ///< 0, or the mode in which it waits on `units` of L0C.
  Region units;
  Transfer transfer;  ///< Without a buffer if it stays on the chip.
  std::unique_ptr<Effect> effect;
};

}  // namespace batchmm::ascend::model
