#include "ascend/model/flags.hpp"

#include <algorithm>

#include "ascend/model/core.hpp"

namespace batchmm::ascend::model {
namespace {

template <class Fractals, class Visit>
void for_each_fractal(Fractals& fractals, const Region& region, Visit visit) {
  region.for_each_stretch([&](std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first / kSumFractalBytes; i * kSumFractalBytes < end; ++i)
      visit(fractals[i]);
  });
}

}  // namespace

void Flag::set(Signal signal) {
  if (capacity_ == 1 && signal.time < last_taken_at_) overflow(signal);
  signals_.push_back(std::move(signal));
}

Signal Flag::take(double now) {
  last_taken_at_ = std::max(now, signals_.front().time);
  if (std::ssize(signals_) > capacity_ && signals_[capacity_].time < last_taken_at_)
    overflow(signals_[capacity_]);
  Signal signal = std::move(signals_.front());
  signals_.erase(signals_.begin());
  signal.time = last_taken_at_;
  return signal;
}

void Flag::overflow(const Signal& signal) const {
  signal.origin.fault(kUnpairedFlag, "sets id ", id,
                      capacity_ == 1 ? " again before the wait for it has cleared it"
                                     : " more often than its counter holds, 15 times");
}

void Flag::require_clear() const {
  if (!is_set()) return;
  signals_.front().origin.fault(kUnpairedFlag, "sets id ", id, ", and ", owner.name.text(),
                                " never waits for it");
}

Rendezvous::Rendezvous(std::vector<Core*> senders, std::vector<Flag*> receivers, bool across_groups)
    : receivers(std::move(receivers)),
      senders_(std::move(senders)),
      across_groups_(across_groups),
      arrivals_(senders_.size()) {}

bool Rendezvous::arrive(const Core& sender, Signal signal) {
  Signal all{signal.time, signal.origin, nullptr};
  const bool has_clocks = signal.clock != nullptr;
  arrivals_[std::ranges::find(senders_, &sender) - senders_.begin()].push_back(std::move(signal));
  if (std::ranges::any_of(arrivals_, &std::vector<Signal>::empty)) return false;

  Clock clock;
  for (std::size_t i = 0; i < senders_.size(); ++i) {
    const Signal& arrival = arrivals_[i].front();
    all.time = std::max(all.time, arrival.time);
    if (has_clocks && across_groups_) {
      clock.join_from_afar(*arrival.clock, senders_[i]->group, senders_.back()->group + 1);
    } else if (has_clocks) {
      clock.join(*arrival.clock);
    }
    arrivals_[i].erase(arrivals_[i].begin());
  }
  if (has_clocks) all.clock = std::make_shared<const Clock>(std::move(clock));
  for (Flag* flag : receivers) flag->set(all);
  return true;
}

void Rendezvous::require_clear() const {
  const auto absent = std::ranges::find_if(arrivals_, &std::vector<Signal>::empty);
  for (const std::vector<Signal>& arrivals : arrivals_) {
    if (arrivals.empty()) continue;
    arrivals.front().origin.fault(kUnpairedFlag, "sets a flag that ",
                                  senders_[absent - arrivals_.begin()]->name.text(),
                                  " must set too, and never does");
  }
}

std::optional<const UnitFlags::Turn*> UnitFlags::await(const Region& region, bool full) {
  fractals_.resize(ceil_div(l0c_bytes_, kSumFractalBytes));
  const Turn* latest = nullptr;
  bool ready = true;
  for_each_fractal(fractals_, region, [&](const Fractal& fractal) {
    ready &= fractal.full == full;
    const Turn* turn = fractal.turn.get();
    if (turn != latest && turn && (!latest || turn->end > latest->end)) latest = turn;
  });
  return ready ? std::optional(latest) : std::nullopt;
}

void UnitFlags::turn(const Region& region, bool full, Turn turn) {
  const auto shared = std::make_shared<const Turn>(std::move(turn));
  for_each_fractal(fractals_, region, [&](Fractal& fractal) { fractal = {full, shared}; });
}

void UnitFlags::require_clear() const {
  const auto full = std::ranges::find_if(fractals_, &Fractal::full);
  if (full == fractals_.end()) return;
  full->turn->origin.fault(kUnpairedFlag, "marks byte ",
                           (full - fractals_.begin()) * kSumFractalBytes,
                           " of L0C full, and no Fixpipe with unitFlag = 3 drains it");
}

}  // namespace batchmm::ascend::model
