// Checks a result against a more precise one, element by element.
#pragma once

#include <cstdint>
#include <string>

#include "batchmm/options.hpp"
#include "batchmm/view.hpp"
#include "cases/summation.hpp"

namespace batchmm::cases {

struct Check {
  std::int64_t checked = 0;  ///< Elements of C that were compared.
  /// The largest error over its element's bound; infinite for a wrong NaN or infinity.
  double max_error_ratio = 0;
  std::string failure;  ///< Describes the worst element if it is wrong; else empty.

  [[nodiscard]] bool passed() const { return failure.empty(); }
};

/// Compares every element of a small C, or else its corners and a seeded sample. The operands must
/// be ones that matmul() accepts, and C may not overlap them.
Check check_result(const ConstView& a, const ConstView& b, const ConstView& c,
                   const Options& options = {}, std::uint64_t seed = 0,
                   const Summation& summation = {});

}  // namespace batchmm::cases
