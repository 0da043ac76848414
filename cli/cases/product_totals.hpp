#pragma once

#include <cmath>
#include <limits>

#include "cases/outcomes.hpp"

namespace batchmm::cases {

/// The products of one element, added up by sign: what no order of summation changes.
struct ProductTotals {
  Wide positive = 0;
  Wide negative = 0;    ///< As a magnitude.
  Wide not_finite = 0;  ///< Zero, or the sum of the products that are NaN or infinite.

  void add(Wide term) {
    (!std::isfinite(term) ? not_finite
     : term > 0           ? positive
                          : negative) += std::isfinite(term) ? std::abs(term) : term;
  }

  [[nodiscard]] Wide sum() const { return positive - negative; }
  [[nodiscard]] Wide magnitude() const { return positive + negative; }

  /// What their sum may be if it errs by at most `bound`. A partial sum lies between the two
  /// totals, and `excess(total)` is how far rounding can carry it beyond one of them.
  template <class Excess>
  [[nodiscard]] Outcomes outcomes(Wide bound, Excess excess, const Rounding& accumulator) const {
    Outcomes result;
    if (not_finite == 0) result = Outcomes({sum(), bound});
    result.allow(not_finite);

    constexpr Wide kInfinity = std::numeric_limits<Wide>::infinity();
    const bool may_overflow_up = positive + excess(positive) >= accumulator.overflow_from;
    const bool may_overflow_down = negative + excess(negative) >= accumulator.overflow_from;
    if (may_overflow_up) result.allow(not_finite + kInfinity);
    if (may_overflow_down) result.allow(not_finite - kInfinity);
    if (may_overflow_up && may_overflow_down) result.allow(std::numeric_limits<Wide>::quiet_NaN());
    return result;
  }
};

}  // namespace batchmm::cases
