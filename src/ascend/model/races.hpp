// Finds two accesses to one byte, one of them a write, that no flag or barrier puts in order. It
// compares vector clocks, not times, so it also finds a race that this run happened to win.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "ascend/model/fault.hpp"
#include "ascend/model/memory.hpp"

namespace batchmm::ascend::model {

/// A cube core and its two vector cores.
inline constexpr int kCoresPerGroup = 3;

/// One pipe of one core.
struct Agent {
  int group;
  int slot;  ///< The core's place in its group, times kPipeCount, plus the pipe.

  bool operator==(const Agent&) const = default;
  [[nodiscard]] Pipe pipe() const { return Pipe(slot % kPipeCount); }
};

/// How many instructions of each pipe are known to be complete.
struct Clock {
  using Counts = std::array<std::uint32_t, std::size_t{kCoresPerGroup} * kPipeCount>;

  /// Takes in what another clock of the same group knows.
  void join(const Clock& other);
  /// Takes in what a clock of `group` knows, as a barrier across groups does.
  void join_from_afar(const Clock& other, int group, int groups);

  Counts near{};  ///< Of this group.
  /// Of every group. Only such barriers change it, so clocks share it.
  std::shared_ptr<const std::vector<Counts>> afar;
};

/// Reads need no order among themselves, and nor do atomic adds.
enum class Use : std::uint8_t { read = 1, add = 2, write = 4 };

struct Access {
  Memory* memory;
  Region region;
  Use use;
};

class RaceChecker {
 public:
  explicit RaceChecker(Symptom& symptom) : symptom_(symptom) {}

  /// Whatever earlier launches did is complete.
  void start_launch();

  /// Notes a race unless `clock` shows every conflicting access to be complete. `count` numbers the
  /// instruction on its pipe. A `self_ordering` one may follow its own pipe without a barrier.
  void check(const Origin& origin, Agent agent, std::uint32_t count, const Clock& clock,
             bool self_ordering, std::span<const Access> accesses);
  /// Faults if there was one. For the end of a launch, while its cores' buffers still exist.
  void require_no_race();

 private:
  struct Entry {
    Origin origin;
    Agent agent;
    std::uint32_t count;
    const Clock* clock = nullptr;  // Only in a replay.
  };
  // All that it takes to check an instruction again.
  struct Replay {
    Entry entry;
    Clock clock;
    bool self_ordering;
    std::vector<Access> accesses;
  };
  // One in a list of the reads and adds since a grain's last write, the newest first, with at
  // most one of each for a pipe. Grains with the same past share one list.
  struct Sharer {
    std::uint32_t entry = 0;
    std::uint32_t rest = 0;
    Use use = Use::read;
    std::uint8_t uses = 0;      // Of the whole list.
    std::uint32_t visitor = 0;  // The latest access to have checked the list,
    std::uint32_t longer = 0;   // and the list that this access made of it.
  };
  // A grain's latest write, and the list since then.
  struct History {
    std::uint32_t write = 0;
    std::uint32_t sharers = 0;

    bool operator==(const History&) const = default;
  };
  class Check;

  void examine(const Entry& entry, const Clock& clock, bool self_ordering,
               std::span<const Access> accesses);
  /// Drops the entries and sharers that no grain's history leads to any more.
  void collect();

  Symptom& symptom_;
  std::optional<Error> race_;
  std::size_t racing_core_ = 0;
  std::vector<std::deque<Replay>> recent_;  // Of each core.
  std::unordered_map<const Memory*, RunMap<History>> histories_;
  // Index 0 of each stands for none.
  std::vector<Entry> entries_;
  std::vector<Sharer> sharers_;
  std::uint32_t accesses_ = 0;
  std::size_t collect_at_ = 0;  // Entries and sharers together.
};

}  // namespace batchmm::ascend::model
