// The stretches of A and B that one vector of merged output reads.
#pragma once

#include <cstdint>

#include "problem/canonical.hpp"

namespace batchmm::cpu {

/// In elements, from the first to the last. No stride of A or B may be negative.
struct MergeWindows {
  MergeWindows(const Canonical& product, std::int64_t matrices, std::int64_t rows) {
    const auto reach = [&](Operand operand, std::int64_t lines, std::int64_t depth) {
      return (matrices - 1) * product.inner_batch().stride[operand] +
             (lines - 1) * product.free_axis(operand).stride[operand] +
             (depth - 1) * product.inner_k().stride[operand] + 1;
    };
    a = reach(kA, rows, product.depth);
    b_row = reach(kB, product.n.extent, 1);
    b = reach(kB, product.n.extent, product.depth);
  }

  std::int64_t a;
  std::int64_t b_row;  ///< For one step of K,
  std::int64_t b;      ///< and for all.
};

}  // namespace batchmm::cpu
