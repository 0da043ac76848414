// What a sum of products may be on the CPU.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "cases/product_totals.hpp"

namespace batchmm::cases {

/// A sum of products in a type, Real, that is wider than the library's accumulator and holds every
/// product without overflow or underflow.
template <class Real>
class CpuSum {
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
      if (terms_ % kSpan == 0 && terms_ > kSpan) span_totals_ += std::abs(positive_ - negative_);
    }
  }

  /// What the library's sum of the same products may be.
  [[nodiscard]] Outcomes outcomes(const Rounding& accumulator) const {
    const ProductTotals totals{positive_ + block_positive_, negative_ + block_negative_,
                               not_finite_};
    const Wide span_totals =
        span_totals_ + (terms_ > kSpan && terms_ % kSpan != 0 ? std::abs(totals.sum()) : 0);
    const std::int64_t whole_spans = terms_ / kSpan;
    const auto excess = [&](Wide total) {
      return error_bound(total, total * whole_spans, accumulator);
    };
    return totals.outcomes(error_bound(totals.magnitude(), span_totals, accumulator), excess,
                           accumulator);
  }

 private:
  // The library's order of summation (docs/numerics.md).
  static constexpr std::int64_t kBlock = 256;
  static constexpr std::int64_t kSpan = 16 * kBlock;

  /// For products whose absolute values add up to `magnitude`. Adding a span errs in proportion to
  /// the running total, not to `magnitude`, which for a long sum would let any result pass.
  [[nodiscard]] Wide error_bound(Wide magnitude, Wide span_totals,
                                 const Rounding& accumulator) const {
    if (magnitude == 0) return 0;
    const std::int64_t blocks = (terms_ + kBlock - 1) / kBlock;
    const std::int64_t spans = (terms_ + kSpan - 1) / kSpan;
    // The most roundings between a product and its span's sum; adding to zero is exact.
    const std::int64_t depth = std::min(terms_, kBlock) + std::min(blocks, kSpan / kBlock) - 1;
    const Wide first_order = accumulator.relative * (depth * magnitude + span_totals) +
                             accumulator.underflow * (terms_ + blocks + spans);
    // Later roundings act on earlier errors too.
    const Wide compounding = std::exp(static_cast<double>((depth + spans) * accumulator.relative));
    const Wide own_error =
        std::min(terms_, kBlock) * std::numeric_limits<Real>::epsilon() + blocks * kWideEpsilon;
    return first_order * compounding + own_error * magnitude;
  }

  std::int64_t terms_ = 0;
  Real block_positive_ = 0;
  Real block_negative_ = 0;
  Real not_finite_ = 0;  ///< Zero, or the sum of the products that are NaN or infinite.
  Wide positive_ = 0;
  Wide negative_ = 0;     ///< As a magnitude.
  Wide span_totals_ = 0;  ///< The sum of |running total| after each whole span but the first.
};

}  // namespace batchmm::cases
