#pragma once

#include "batchmm/batchmm.hpp"

namespace batchmm::test {

/// docs/numerics.md, one element at a time. It shares no code with the library's engine.
void reference_matmul(const ConstView& a, const ConstView& b, const View& c,
                      const Options& options);

}  // namespace batchmm::test
