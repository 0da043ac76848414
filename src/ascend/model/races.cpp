#include "ascend/model/races.hpp"

#include <algorithm>
#include <utility>

#include "plan/indexing.hpp"

namespace batchmm::ascend::model {
namespace {

void raise(Clock::Counts& counts, const Clock::Counts& other) {
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = std::max(counts[i], other[i]);
}

const char* verb(bool writes) { return writes ? "writes" : "reads"; }

}  // namespace

void Clock::join(const Clock& other) {
  raise(near, other.near);
  if (!other.afar || other.afar == afar) return;
  std::vector<Counts> both = *other.afar;
  for (std::size_t group = 0; afar && group < both.size(); ++group)
    raise(both[group], (*afar)[group]);
  afar = both == *other.afar ? other.afar : std::make_shared<const std::vector<Counts>>(both);
}

void Clock::join_from_afar(const Clock& other, int group, int groups) {
  std::vector<Counts> all = other.afar ? *other.afar : std::vector<Counts>(groups);
  raise(all[group], other.near);
  join({{}, std::make_shared<const std::vector<Counts>>(std::move(all))});
}

// The checks of one instruction, the newest entry.
class RaceChecker::Check {
 public:
  Check(const RaceChecker& checker, const Clock& clock, bool self_ordering)
      : checker_(checker),
        clock_(clock),
        self_ordering_(self_ordering),
        number_(checker.first_number_ + checker.entries_.size() - 1) {}

  void run(const Access& access) {
    Memory& memory = *access.memory;
    if (memory.role == BufferRole::input) return;
    access.region.for_each_stretch([&](std::int64_t first, std::int64_t end) {
      const std::int64_t last = ceil_div(end, memory.grain);
      for (std::int64_t grain = first / memory.grain; grain < last; ++grain)
        access.writes ? write(access, grain) : read(access, grain);
    });
  }

 private:
  void write(const Access& access, std::int64_t grain) {
    const Memory& memory = *access.memory;
    if (memory.writes.data()[grain] == number_) {
      self().origin.fault(kOutOfRange, "writes byte ", grain * memory.grain, " of ", memory.name,
                          " twice, in no defined order");
    }
    require_after(std::exchange(memory.writes.data()[grain], number_), true, access, grain);
    for (std::uint32_t* read : {memory.reads.data() + grain, memory.other_reads.data() + grain}) {
      if (*read != 0) require_after(std::exchange(*read, 0), false, access, grain);
    }
  }

  void read(const Access& access, std::int64_t grain) {
    const Memory& memory = *access.memory;
    require_after(memory.writes.data()[grain], true, access, grain);
    // The scalar unit finishes a read before it issues anything else.
    if (self().agent.pipe() == Pipe::scalar) return;
    const std::uint32_t earlier = std::exchange(memory.reads.data()[grain], number_);
    if (earlier >= checker_.first_number_ && entry(earlier).agent != self().agent)
      memory.other_reads.data()[grain] = earlier;
  }

  void require_after(std::uint32_t number, bool wrote, const Access& access, std::int64_t grain) {
    std::uint32_t& passed = passed_[wrote ? 1 : 0];
    if (number == passed) return;
    if (number >= checker_.first_number_ && number != number_ && !follows(entry(number), wrote))
      report(entry(number), wrote, access, grain);
    passed = number;
  }

  [[nodiscard]] bool follows(const Entry& earlier, bool wrote) const {
    const auto& [group, slot] = earlier.agent;
    // A pipe starts its instructions in order, so only a write can be overtaken.
    if (earlier.agent == self().agent && (self_ordering_ || !wrote)) return true;
    return (group == self().agent.group && clock_.near[slot] >= earlier.count) ||
           (clock_.afar && (*clock_.afar)[group][slot] >= earlier.count);
  }

  [[noreturn]] void report(const Entry& earlier, bool wrote, const Access& access,
                           std::int64_t grain) const {
    const auto pipe_name = [](const Entry& entry) {
      return kPipeNames[static_cast<int>(entry.agent.pipe())];
    };
    const std::string remedy =
        earlier.agent == self().agent
            ? concat("no PipeBarrier on ", pipe_name(self()))
            : concat("no flag from ", pipe_name(earlier), " to ", pipe_name(self()));
    self().origin.fault(kMissingFlag, verb(access.writes), " byte ", grain * access.memory->grain,
                        " of ", access.memory->name, ", which ", earlier.origin.call, " on ",
                        earlier.origin.core.text(), ' ', verb(wrote), " at ",
                        earlier.origin.where(), ", with ", remedy, " between them");
  }

  [[nodiscard]] const Entry& self() const { return checker_.entries_.back(); }
  [[nodiscard]] const Entry& entry(std::uint32_t number) const {
    return checker_.entries_[number - checker_.first_number_];
  }

  const RaceChecker& checker_;
  const Clock& clock_;
  const bool self_ordering_;
  const std::uint32_t number_;
  std::array<std::uint32_t, 2> passed_{};  // The latest read and write found to be in order.
};

void RaceChecker::start_launch() {
  first_number_ += entries_.size();
  entries_.clear();
}

void RaceChecker::check(const Origin& origin, Agent agent, std::uint32_t count, const Clock& clock,
                        bool self_ordering, std::span<const Access> accesses) {
  entries_.push_back({origin, agent, count});
  Check check(*this, clock, self_ordering);
  for (const Access& access : accesses) check.run(access);
}

}  // namespace batchmm::ascend::model
