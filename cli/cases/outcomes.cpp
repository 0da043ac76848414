#include "cases/outcomes.hpp"

#include <algorithm>
#include <cmath>

namespace batchmm::cases {
namespace {

constexpr Wide kInfinity = std::numeric_limits<Wide>::infinity();

struct Format {
  int digits;
  int max_exponent;  ///< The least normal number is 2^(1 - max_exponent).
};

Format format_of(DType dtype) {
  switch (dtype) {
    case DType::f32: return {24, 127};
    case DType::f64: return {53, 1023};
    case DType::bf16: return {8, 127};
    default: return {11, 15};
  }
}

Wide power_of_two(int exponent) { return std::ldexp(Wide{1}, exponent); }

}  // namespace

Rounding::Rounding(DType dtype, bool flush_subnormals) {
  const Format format = format_of(dtype);
  relative = power_of_two(-format.digits);
  underflow = power_of_two(1 - format.max_exponent) * (flush_subnormals ? 1 : relative);
  overflow_from = power_of_two(format.max_exponent) * (2 - relative);
}

void Outcomes::allow(Wide value) {
  plus_infinity_ |= value == kInfinity;
  minus_infinity_ |= value == -kInfinity;
  nan_ |= std::isnan(value);
}

Outcomes Outcomes::fma(Wide scale, Wide offset, const Rounding& rounding) const {
  Outcomes result;
  const auto allow_image_of = [&](Wide value) { result.allow(scale * value + offset); };
  result.nan_ = nan_;
  if (plus_infinity_) allow_image_of(kInfinity);
  if (minus_infinity_) allow_image_of(-kInfinity);
  if (!finite_) return result;

  const auto [centre, radius] = *finite_;
  if (std::isfinite(scale) && std::isfinite(offset)) {
    const Wide own_error = kWideEpsilon * (std::abs(scale * centre) + std::abs(offset));
    result.round({scale * centre + offset, std::abs(scale) * radius + own_error}, rounding);
  } else {
    // Only the sign of a finite value matters now.
    allow_image_of(centre - radius);
    allow_image_of(centre + radius);
    if (std::abs(centre) <= radius) allow_image_of(0);
  }
  return result;
}

void Outcomes::round(Interval exact, const Rounding& rounding) {
  plus_infinity_ |= exact.centre + exact.radius >= rounding.overflow_from;
  minus_infinity_ |= exact.centre - exact.radius <= -rounding.overflow_from;
  if (std::abs(exact.centre) - exact.radius >= rounding.overflow_from) return;

  const Wide largest = std::abs(exact.centre) + exact.radius;
  if (largest > 0) {
    const Wide half_ulp = rounding.relative * power_of_two(std::ilogb(largest));
    exact.radius += std::max(half_ulp, std::min(rounding.underflow, largest));
  }
  finite_ = exact;
}

double Outcomes::error_ratio(Wide value) const {
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  if (std::isnan(value)) return nan_ ? 0 : kWrong;
  if (std::isinf(value)) return (value > 0 ? plus_infinity_ : minus_infinity_) ? 0 : kWrong;
  if (!finite_) return kWrong;
  if (value == finite_->centre) return 0;
  return static_cast<double>(std::abs(value - finite_->centre) / finite_->radius);
}

}  // namespace batchmm::cases
