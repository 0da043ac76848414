#pragma once

#include "ascend/kernels/step.hpp"
#include "ascend/plan.hpp"

namespace batchmm::ascend {

/// The launches that make the product: dense copies of what the operator cannot read, the
/// operator's own kernel, and then the epilogue or a copy into a strided C. It runs only if the
/// plan fits the buffers.
Program make_program(const Problem& problem, const Plan& plan);

/// The names of those steps, for any plan.
std::vector<std::string> step_names(const Problem& problem, const Plan& plan);

/// The problem, with the extent that B has in FRACTAL_NZ if it is stored so.
Problem as_stored(Problem problem, const Operation& op);

}  // namespace batchmm::ascend
