#pragma once

#include "cpu/plan.hpp"
#include "problem/problem.hpp"

namespace batchmm::cpu {

/// Runs a plan that was made for `problem`. Throws Error, before writing to C, for bad addresses or
/// lack of memory.
void execute(const Problem& problem, const Plan& plan, const Addresses& data);

}  // namespace batchmm::cpu
