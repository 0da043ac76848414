// Holds every strategy, on every instruction set that this machine has, to the reference.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "cpu/plan.hpp"
#include "support/tensor.hpp"

namespace batchmm::test {

inline Layout f32(const Dims& shape) { return {DType::f32, shape}; }

/// A desktop core's caches.
cpu::Machine usual_machine(cpu::Isa isa, int threads);
/// Caches so small that modest products are cut into many blocks.
cpu::Machine cramped_machine(cpu::Isa isa, int threads);

std::vector<cpu::Isa> runnable_isas();

/// Equal bits in every element; any NaN equals any other.
testing::AssertionResult same_bits(const ConstView& actual, const ConstView& expected);

/// C starts as NaN, and its gaps must stay untouched. `options.threads` is the machine's count; the
/// planner's reluctance to use threads for small products is overridden.
testing::AssertionResult all_strategies_match(const ConstView& a, const ConstView& b,
                                              const Layout& c, const Options& options = {});

/// The same with random A and B.
testing::AssertionResult all_strategies_match_on_random(const Layout& a, const Layout& b,
                                                        const Layout& c, Random& random,
                                                        const Options& options = {});

/// The message of the Error that `function` throws, or "no error".
template <class Function>
std::string error_of(const Function& function) {
  try {
    function();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

/// A fixture with one instance for each dtype.
class EachDType : public testing::TestWithParam<DType> {
 protected:
  const DType dtype = GetParam();
  Random random{static_cast<std::uint64_t>(dtype) + 1};
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define BATCHMM_TEST_EACH_DTYPE(Suite)                          \
  using Suite = EachDType;                                      \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(kDTypes), \
                           [](const auto& test) { return std::string(name(test.param)); })
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace batchmm::test
