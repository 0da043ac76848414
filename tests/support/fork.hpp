#pragma once

#include <gtest/gtest.h>

#include <functional>

namespace batchmm::test {

/// Whether `check` returns true in a forked child. A hang there becomes a failure.
testing::AssertionResult holds_in_a_child(const std::function<bool()>& check);

}  // namespace batchmm::test
