// The results that correctly rounded arithmetic may give for one element.
#pragma once

#include <limits>
#include <optional>

#include "batchmm/dtype.hpp"

namespace batchmm::cases {

/// Holds any product of three doubles, more precisely than a double.
using Wide = long double;
static_assert(std::numeric_limits<Wide>::digits >= 64);
inline constexpr Wide kWideEpsilon = std::numeric_limits<Wide>::epsilon();

/// What rounding to a type can do to a number.
struct Rounding {
  Wide relative;       ///< The largest relative error in the normal range.
  Wide underflow;      ///< The largest absolute error below that range.
  Wide overflow_from;  ///< The least magnitude that becomes infinite.

  Rounding(DType dtype, bool flush_subnormals);
};

/// A set of values: an interval of finite ones, and any of the three that are not finite. Near
/// overflow, both a finite result and an infinite one can be right.
class Outcomes {
 public:
  struct Interval {
    Wide centre;
    Wide radius;
  };

  Outcomes() = default;
  explicit Outcomes(const Interval& finite) : finite_(finite) {}

  /// Adds a NaN or an infinity to the set, and ignores a finite value.
  void allow(Wide value);
  void widen(Wide error) {
    if (finite_) finite_->radius += error;
  }
  /// The set of scale * x + offset, rounded once, for x in this set.
  [[nodiscard]] Outcomes fma(Wide scale, Wide offset, const Rounding& rounding) const;

  /// At most 1 if `value` is in the set; never NaN.
  [[nodiscard]] double error_ratio(Wide value) const;
  /// Absent if no finite value is right.
  [[nodiscard]] const std::optional<Interval>& finite() const { return finite_; }

 private:
  void round(Interval exact, const Rounding& rounding);

  std::optional<Interval> finite_;
  bool plus_infinity_ = false;
  bool minus_infinity_ = false;
  bool nan_ = false;
};

}  // namespace batchmm::cases
