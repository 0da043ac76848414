#pragma once

#include <string>

#include "ascend/plan.hpp"
#include "batchmm/record.hpp"
#include "problem/problem.hpp"

namespace batchmm::report {

std::string explain(const Problem& problem, const ascend::Plan& plan);
Record record(const Problem& problem, const ascend::Plan& plan);
std::string svg(const Problem& problem, const ascend::Plan& plan);

Record record(const ascend::TilingKey& key);

std::string describe(ascend::Api api);

/// The operator that an aclnn call with these operands reaches, as far as that is known.
std::string_view aclnn_operator(const ascend::Plan& plan);

}  // namespace batchmm::report
