#pragma once

#include <cstdint>

#include "batchmm/options.hpp"
#include "batchmm/view.hpp"
#include "cases/outcomes.hpp"
#include "cases/summation.hpp"

namespace batchmm::cases {

/// The element of `view` that broadcasts to position `index` of a tensor of at least its rank.
double element_at(const ConstView& view, const Dims& index);

/// Says what each element of one product may be. It refers to its arguments and copies none.
class Reference {
 public:
  Reference(const ConstView& a, const ConstView& b, const Layout& c, const Options& options,
            const Summation& summation);

  /// The products in one element: K times the summed batch extents.
  [[nodiscard]] std::int64_t terms() const { return runs_ * a_.shape.from_end(1); }
  [[nodiscard]] Outcomes at(const Dims& index) const;

 private:
  struct SummedAxis {
    std::int64_t extent;
    std::int64_t a_stride;
    std::int64_t b_stride;
  };

  template <class T>
  [[nodiscard]] Outcomes sum_at(const Dims& index) const;
  /// Gives `sum` the element's products. `input` gives an element's value as a factor.
  template <class T, class Sum, class Input>
  [[nodiscard]] Outcomes add_up(Sum sum, const Dims& index, Input input) const;
  /// Whether the bias is the accumulator's initial value, not a step of the epilogue.
  [[nodiscard]] bool starts_at_bias() const;
  /// An operand of the epilogue, as the library's arithmetic sees it.
  [[nodiscard]] Wide as_accumulator(double value) const;

  const ConstView& a_;
  const ConstView& b_;
  const Options& options_;
  const AscendArithmetic* ascend_;
  const GpuArithmetic* gpu_;
  bool flushes_;  ///< Subnormal numbers count as zero.
  SmallVector<SummedAxis, kMaxRank> summed_;
  std::int64_t runs_ = 1;  ///< The product of the summed extents.
  Rounding accumulator_;
  Rounding output_;
  bool narrows_;  ///< The output has fewer bits than the accumulator.
};

}  // namespace batchmm::cases
