#pragma once

#include <string>

#include "batchmm/record.hpp"
#include "cpu/plan.hpp"
#include "problem/problem.hpp"

namespace batchmm::report {

std::string explain(const Problem& problem, const cpu::Plan& plan);
Record record(const Problem& problem, const cpu::Plan& plan);

}  // namespace batchmm::report
