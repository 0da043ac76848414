#include "ascend/model/races.hpp"

#include <algorithm>
#include <utility>

#include "plan/indexing.hpp"

namespace batchmm::ascend::model {
namespace {

// Of a core's instructions, before its first race and after it: more than its queues hold.
constexpr std::size_t kReplayed = 256;
// Fewer entries and sharers than this are not worth collecting.
constexpr std::size_t kLeastCollected = 1 << 14;

void raise(Clock::Counts& counts, const Clock::Counts& other) {
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = std::max(counts[i], other[i]);
}

const char* verb(Use use) {
  return use == Use::read ? "reads" : use == Use::add ? "adds to" : "writes";
}

std::uint8_t bit(Use use) { return static_cast<std::uint8_t>(use); }

// Keeps item 0, and those whose place is not 0. Each place becomes its item's new index.
template <class Item>
void compact(std::vector<Item>& items, std::vector<std::uint32_t>& places) {
  std::uint32_t kept = 1;
  places[0] = 0;
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (places[i] == 0) continue;
    items[kept] = items[i];
    places[i] = kept++;
  }
  items.resize(kept);
}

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

// The checks of one access by the newest entry.
class RaceChecker::Check {
 public:
  Check(RaceChecker& checker, const Clock& clock, bool self_ordering, const Access& access)
      : checker_(checker),
        clock_(clock),
        self_ordering_(self_ordering),
        memory_(*access.memory),
        history_(checker.histories_[access.memory]),
        use_(access.use),
        conflicts_(use_ == Use::write ? UINT8_MAX : ~bit(use_)),
        index_(checker.entries_.size() - 1),
        visitor_(++checker.accesses_) {}

  void run(std::int64_t first_byte, std::int64_t end_byte) {
    history_.update(
        first_byte / memory_.grain, ceil_div(end_byte, memory_.grain),
        [&](std::int64_t grain, History before) { return visit(before, grain * memory_.grain); });
  }

 private:
  struct Party {
    const Entry* entry;
    Use use;
  };

  History visit(History history, std::int64_t byte) {
    if (use_ == Use::write && history.write == index_) {
      self().origin.fault(kOutOfRange, "writes byte ", byte, " of ", memory_.name,
                          " twice, in no defined order");
    }
    // These follow the last write, so they show the flag that is missing where it would not.
    const std::uint32_t list = history.sharers;
    if (sharer(list).visitor != visitor_) require_after_sharers(list, byte);
    if (history.write != 0) require_after(history.write, Use::write, byte);

    if (use_ == Use::write) return {index_, 0};
    if (sharer(list).visitor != visitor_) extend(list);
    return {history.write, sharer(list).longer};
  }

  void require_after_sharers(std::uint32_t list, std::int64_t byte) {
    for (; (sharer(list).uses & conflicts_) != 0; list = sharer(list).rest) {
      Sharer& first = sharer(list);
      if (use_ == Use::write && std::exchange(first.visitor, visitor_) == visitor_) return;
      if (first.use != use_) require_after(first.entry, first.use, byte);
    }
  }

  void extend(std::uint32_t list) {
    const std::uint32_t longer = prepend(index_, use_, without_own(list));
    sharer(list).visitor = visitor_;
    sharer(list).longer = longer;
  }

  // Whatever follows this access follows the same pipe's earlier one too, so that one can go.
  std::uint32_t without_own(std::uint32_t list) {
    const Sharer first = sharer(list);
    if ((first.uses & bit(use_)) == 0) return list;
    if (first.use == use_ && checker_.entries_[first.entry].agent == self().agent)
      return first.rest;
    const std::uint32_t rest = without_own(first.rest);
    return rest == first.rest ? list : prepend(first.entry, first.use, rest);
  }

  std::uint32_t prepend(std::uint32_t entry, Use use, std::uint32_t rest) {
    checker_.sharers_.push_back(
        {entry, rest, use, static_cast<std::uint8_t>(sharer(rest).uses | bit(use))});
    return checker_.sharers_.size() - 1;
  }

  void require_after(std::uint32_t index, Use use, std::int64_t byte) const {
    const Entry& earlier = checker_.entries_[index];
    const auto& [group, slot] = earlier.agent;
    const bool same_pipe = earlier.agent == self().agent;
    // A pipe starts its instructions in order, so only a write can be overtaken.
    if (index == index_ || (same_pipe && (self_ordering_ || use == Use::read))) return;
    if (group == self().agent.group && clock_.near[slot] >= earlier.count) return;
    if (clock_.afar && (*clock_.afar)[group][slot] >= earlier.count) return;
    if (earlier.clock && earlier.clock->near[self().agent.slot] >= self().count) return;
    std::optional<Error>& noted = same_pipe ? checker_.symptom_ : checker_.race_;
    if (!noted) noted = error({&earlier, use}, byte);
  }

  // Blames the one that was meant to come second, whichever was simulated first.
  [[nodiscard]] Error error(Party first, std::int64_t byte) const {
    Party second{&self(), use_};
    const bool same_core = first.entry->origin.core == self().origin.core;
    if (same_core ? first.entry->origin.order > self().origin.order
                  : first.use == Use::read && memory_.taint(byte, 1) != 0)
      std::swap(first, second);
    const auto pipe = [](const Party& party) {
      return kPipeNames[static_cast<int>(party.entry->agent.pipe())];
    };
    const std::string remedy = first.entry->agent == second.entry->agent
                                   ? concat("PipeBarrier on ", pipe(second))
                                   : concat(same_core ? "" : "cross-core ", "flag from ",
                                            pipe(first), " to ", pipe(second));
    const Origin& other = first.entry->origin;
    return second.entry->origin.error(kMissingFlag, verb(second.use), " byte ", byte, " of ",
                                      memory_.name, ", which ", other.call, " on ",
                                      other.core.text(), ' ', verb(first.use), " at ",
                                      other.where(), ", with no ", remedy, " between them");
  }

  [[nodiscard]] const Entry& self() const { return checker_.entries_.back(); }
  [[nodiscard]] Sharer& sharer(std::uint32_t list) const { return checker_.sharers_[list]; }

  RaceChecker& checker_;
  const Clock& clock_;
  const bool self_ordering_;
  const Memory& memory_;
  RunMap<History>& history_;
  const Use use_;
  const std::uint8_t conflicts_;
  const std::uint32_t index_;
  const std::uint32_t visitor_;
};

void RaceChecker::start_launch() {
  histories_.clear();
  entries_.assign(1, {});
  sharers_.assign(1, {});
  accesses_ = 0;
  collect_at_ = kLeastCollected;
  race_.reset();
  recent_.clear();
}

void RaceChecker::check(const Origin& origin, Agent agent, std::uint32_t count, const Clock& clock,
                        bool self_ordering, std::span<const Access> accesses) {
  const std::size_t core = agent.group * kCoresPerGroup + agent.slot / kPipeCount;
  recent_.resize(std::max(recent_.size(), core + 1));
  std::deque<Replay>& recent = recent_[core];
  if (race_ && (core != racing_core_ || recent.size() == 2 * kReplayed)) return;
  recent.push_back(
      {{origin, agent, count}, clock, self_ordering, {accesses.begin(), accesses.end()}});
  if (race_) return;
  if (recent.size() > kReplayed) recent.pop_front();
  racing_core_ = core;
  if (entries_.size() + sharers_.size() >= collect_at_) collect();
  examine(recent.back().entry, clock, self_ordering, accesses);
}

// A pipe that lacks a wait runs ahead, and may first collide with some third pipe, rounds later. In
// the order of the program, the first race is the one at the missing flag.
void RaceChecker::require_no_race() {
  if (!race_) return;
  const Error first_seen = *race_;
  std::deque<Replay> replays = std::move(recent_[racing_core_]);
  std::ranges::sort(replays, {}, [](const Replay& replay) { return replay.entry.origin.order; });
  start_launch();
  for (Replay& replay : replays) {
    replay.entry.clock = &replay.clock;
    examine(replay.entry, replay.clock, replay.self_ordering, replay.accesses);
  }
  throw race_.value_or(first_seen);
}

void RaceChecker::examine(const Entry& entry, const Clock& clock, bool self_ordering,
                          std::span<const Access> accesses) {
  entries_.push_back(entry);
  for (const Access& access : accesses) {
    if (access.memory->role == BufferRole::input || access.region.run == 0) continue;
    Check check(*this, clock, self_ordering, access);
    access.region.for_each_stretch(
        [&](std::int64_t first, std::int64_t end) { check.run(first, end); });
  }
}

void RaceChecker::collect() {
  const auto for_each_history = [&](auto visit) {
    for (auto& [memory, histories] : histories_) histories.for_each_run(visit);
  };
  std::vector<std::uint32_t> entry_at(entries_.size());
  std::vector<std::uint32_t> sharer_at(sharers_.size());
  std::size_t runs = 0;
  for_each_history([&](const History& history) {
    entry_at[history.write] = sharer_at[history.sharers] = 1;
    ++runs;
  });
  // The rest of a list is older than its head.
  for (std::size_t i = sharers_.size(); i-- > 1;) {
    if (sharer_at[i] != 0) entry_at[sharers_[i].entry] = sharer_at[sharers_[i].rest] = 1;
  }

  compact(entries_, entry_at);
  compact(sharers_, sharer_at);
  for (Sharer& sharer : sharers_)
    sharer = {entry_at[sharer.entry], sharer_at[sharer.rest], sharer.use, sharer.uses};
  for_each_history([&](History& history) {
    history = {entry_at[history.write], sharer_at[history.sharers]};
  });
  accesses_ = 0;
  // The next one waits for work in proportion to its cost.
  collect_at_ = kLeastCollected + 2 * (entries_.size() + sharers_.size()) + runs / 8;
}

}  // namespace batchmm::ascend::model
