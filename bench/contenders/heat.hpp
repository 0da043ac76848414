#pragma once

#include <vector>

#include "contenders/contender.hpp"
#include "protocol.hpp"

namespace batchmm::bench {

/// One contender on one case, over all its turns.
class Heat {
 public:
  Heat(const Entry& entry, std::string_view variant);
  Heat(const Heat&) = delete;
  Heat& operator=(const Heat&) = delete;

  /// Tries each way briefly, then times the fastest correct one for about the turn's seconds.
  Timing take_turn(const Turn& turn);

 private:
  struct Candidate {
    Way way;
    double trial_seconds = 0;
    bool checked = false;
  };

  /// Records why in `refusal_` if the way's output is wrong.
  bool passes_check(const Way& way);

  Operands operands_;
  std::vector<Candidate> candidates_;
  Timing refusal_;  ///< The answer when there is no candidate.
};

}  // namespace batchmm::bench
