// Holds an Ascend target to the reference, with all of the device model's checks on.
#pragma once

#include <gtest/gtest.h>

#include "support/tensor.hpp"

namespace batchmm::test {

/// The operands, and those in `options`, get small whole numbers. Their sums are exact in any
/// order, so every bit of C must be right, and its gaps untouched. B goes into NZ if the options
/// say so.
testing::AssertionResult runs_exactly(const Layout& a, const Layout& b, const Layout& c,
                                      Options options, Random& random);

}  // namespace batchmm::test
