#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "cases/outcomes.hpp"

namespace batchmm::cases {

/// A sum of products in a type, Real, that is wider than the library's accumulator and holds every
/// product without overflow or underflow.
template <class Real>
class ReferenceSum {
 public:
  /// Adds product(0) to product(count - 1).
  template <class Product>
  void add(std::int64_t count, Product product) {
    for (std::int64_t k = 0; k < count;) {
      const std::int64_t end = std::min(count, k + kBlock - terms_ % kBlock);
      terms_ += end - k;
      for (; k < end; ++k) {
        const Real term = product(k);
        if (std::isfinite(term)) {
          // Exact, and unlike a test of the sign it cannot be mispredicted.
          block_positive_ += (std::abs(term) + term) / 2;
          block_negative_ += (std::abs(term) - term) / 2;
        } else {
          not_finite_ += term;
        }
      }
      if (terms_ % kBlock == 0) {
        positive_ += std::exchange(block_positive_, 0);
        negative_ += std::exchange(block_negative_, 0);
      }
    }
  }

  /// What the library's sum of the same products may be.
  [[nodiscard]] Outcomes outcomes(const Rounding& accumulator) const {
    const Wide positive = positive_ + block_positive_;
    const Wide negative = negative_ + block_negative_;
    Outcomes result;
    if (not_finite_ == 0) {
      result = Outcomes({positive - negative, error_bound(positive + negative, accumulator)});
    }
    result.allow(not_finite_);

    // A partial sum lies between the totals of the negative and of the positive products.
    constexpr Wide kInfinity = std::numeric_limits<Wide>::infinity();
    const auto may_overflow = [&](Wide total) {
      return total + error_bound(total, accumulator) >= accumulator.overflow_from;
    };
    const bool may_overflow_up = may_overflow(positive);
    const bool may_overflow_down = may_overflow(negative);
    if (may_overflow_up) result.allow(not_finite_ + kInfinity);
    if (may_overflow_down) result.allow(not_finite_ - kInfinity);
    if (may_overflow_up && may_overflow_down) result.allow(std::numeric_limits<Wide>::quiet_NaN());
    return result;
  }

 private:
  // The library's order of summation (docs/numerics.md).
  static constexpr std::int64_t kBlock = 256;
  static constexpr std::int64_t kBlocksPerSpan = 16;

  /// For products whose absolute values add up to `magnitude`.
  [[nodiscard]] Wide error_bound(Wide magnitude, const Rounding& accumulator) const {
    if (magnitude == 0) return 0;
    const std::int64_t blocks = (terms_ + kBlock - 1) / kBlock;
    const std::int64_t spans = (blocks + kBlocksPerSpan - 1) / kBlocksPerSpan;
    // The most roundings between one product and the total; adding to zero is exact.
    const std::int64_t depth =
        std::min(terms_, kBlock) + (std::min(blocks, kBlocksPerSpan) - 1) + (spans - 1);
    const Wide growth = std::expm1(static_cast<double>(depth * accumulator.relative));
    const Wide underflow = (terms_ + blocks + spans) * accumulator.underflow * (1 + growth);
    const Wide own_error =
        std::min(terms_, kBlock) * std::numeric_limits<Real>::epsilon() + blocks * kWideEpsilon;
    return (growth + own_error) * magnitude + underflow;
  }

  std::int64_t terms_ = 0;
  Real block_positive_ = 0;
  Real block_negative_ = 0;
  Real not_finite_ = 0;  ///< Zero, or the sum of the products that are NaN or infinite.
  Wide positive_ = 0;
  Wide negative_ = 0;  ///< As a magnitude.
};

}  // namespace batchmm::cases
