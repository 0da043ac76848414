#pragma once

#include <string>

#include "batchmm/record.hpp"
#include "cuda/plan.hpp"

namespace batchmm::report {

std::string explain(const Problem& problem, const cuda::Plan& plan);
Record record(const Problem& problem, const cuda::Plan& plan);
Record record(const cuda::Gpu& gpu);

}  // namespace batchmm::report
