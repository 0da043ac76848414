#pragma once

#include <variant>

#include "cases/ascend_sum.hpp"
#include "cases/gpu_sum.hpp"

namespace batchmm::cases {

/// How a target sums. The first is the CPU's way, which no plan changes.
using Summation = std::variant<std::monostate, AscendArithmetic, GpuArithmetic>;

Summation summation_of(const Plan& plan);

}  // namespace batchmm::cases
