#pragma once

#include <limits>

#include "cuda/tiling.hpp"
#include "plan/reason.hpp"

namespace batchmm::cuda {

struct Context {
  [[nodiscard]] bool has_products() const {
    return product.depth > 0 && output_elements(product) > 0;
  }

  const Canonical& product;
  const Gpu& gpu;
  bool tf32;
};

/// The best that one strategy can do for a product.
struct Offer {
  /// Takes `candidate` if it is the best so far.
  void consider(const Tiling& candidate, double estimate) {
    if (estimate >= cycles) return;
    *this = {std::nullopt, candidate, estimate};
  }

  Objection cannot;
  Tiling tiling = {};
  double cycles = std::numeric_limits<double>::infinity();
};

}  // namespace batchmm::cuda
