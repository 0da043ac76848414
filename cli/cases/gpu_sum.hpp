// What a sum of products may be on the cuda target.
#pragma once

#include <cmath>
#include <cstdint>

#include "cases/product_totals.hpp"

namespace batchmm::cases {

/// What a plan for a GPU does to the arithmetic.
struct GpuArithmetic {
  std::int64_t depth;  ///< The most additions that one product passes through.
  bool tf32;           ///< f32 inputs may be cut to 10 fraction bits.
};

/// The order is the plan's, or cuBLAS's, so this bound holds for any order of that depth.
class GpuSum {
 public:
  explicit GpuSum(const GpuArithmetic& arithmetic) : arithmetic_(arithmetic) {}

  /// Adds product(0) to product(count - 1).
  template <class Product>
  void add(std::int64_t count, Product product) {
    terms_ += count;
    for (std::int64_t k = 0; k < count; ++k) totals_.add(product(k));
  }

  [[nodiscard]] Outcomes outcomes(const Rounding& accumulator) const {
    // Tensor cores truncate, which errs twice as much as rounding.
    const Wide additions = 2 * accumulator.relative * (arithmetic_.depth + 1);
    const Wide relative =
        std::expm1(additions + (arithmetic_.tf32 ? 0x1p-9 : 0)) + terms_ * kWideEpsilon;
    const auto excess = [&](Wide total) { return total * relative; };
    return totals_.outcomes(excess(totals_.magnitude()) + 2 * accumulator.underflow * terms_,
                            excess, accumulator);
  }

 private:
  GpuArithmetic arithmetic_;
  ProductTotals totals_;
  std::int64_t terms_ = 0;
};

}  // namespace batchmm::cases
