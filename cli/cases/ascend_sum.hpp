// What a sum of products may be on an Ascend target.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "batchmm/batchmm.hpp"
#include "cases/product_totals.hpp"

namespace batchmm::cases {

/// What an Ascend plan does to the arithmetic.
struct AscendArithmetic {
  std::int64_t slices = 1;  ///< The cores that share one element's K.
  bool hf32 = false;        ///< f32 inputs are rounded to 10 fraction bits.
};

/// To nearest, with ties away from zero.
float rounded_to_hf32(float value);

/// The cube sums each beat of 8 or 16 products from zero. Beats are then added in order, within
/// pieces and slices of K, then the pieces and slices are, and then the batches.
///
/// Wherever those cuts fall, each addition within a batch gives the sum of consecutive products,
/// which is at most the spread of the running total. That spread bounds its error. The sum of the
/// absolute products would too, but for a long K it would let a dropped product pass.
class AscendSum {
 public:
  /// `start`, the bias or 0, is the accumulator's initial value.
  AscendSum(DType inputs, const AscendArithmetic& arithmetic, double start);

  /// Adds one batch: product(0) to product(count - 1).
  template <class Product>
  void add(std::int64_t count, Product product) {
    Batch batch{count};
    for (std::int64_t k = 0; k < count; ++k) {
      const double term = product(k);
      if (std::isfinite(term)) {
        batch.magnitude += std::abs(term);
        batch.sum += term;
        batch.highest = std::max(batch.highest, batch.sum);
        batch.lowest = std::min(batch.lowest, batch.sum);
      } else {
        totals_.not_finite += term;
      }
    }
    add(batch);
  }

  [[nodiscard]] Outcomes outcomes(const Rounding& accumulator) const;

 private:
  struct Batch {
    std::int64_t terms;
    double magnitude = 0;
    double sum = 0;
    double highest = 0;  ///< Of the running total.
    double lowest = 0;
  };

  void add(const Batch& batch);

  std::int64_t beat_;
  std::int64_t slices_;
  double start_;
  ProductTotals totals_;
  std::int64_t batches_ = 0;
  std::int64_t terms_ = 0;
  std::int64_t depth_ = 0;  ///< The most roundings that one product passes through.
  Wide rounded_ = 0;        ///< At least the sum of the magnitudes of all that is rounded.
};

}  // namespace batchmm::cases
