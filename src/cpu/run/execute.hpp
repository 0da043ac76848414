#pragma once

#include "cpu/plan.hpp"
#include "problem/problem.hpp"

namespace batchmm::cpu {

/// Runs a plan that was made for `problem`. Throws Error, before writing to C, for bad addresses or
/// lack of memory.
void execute(const Problem& problem, const Plan& plan, const Addresses& data);

/// Copies the output of problem.with_dense_output() to the problem's own C.
void copy_from_dense(const Problem& problem, char* c, char* dense);

}  // namespace batchmm::cpu
