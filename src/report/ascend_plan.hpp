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
/// "base_m=128 base_n=256".
std::string describe(const ascend::Overrides& overrides);
/// Whole lines of a report.
std::string describe_chip(const ascend::Chip& chip);
std::string describe_tiling(const ascend::Plan& plan);
std::string list_steps(const Problem& problem, const ascend::Plan& plan);

/// What the kernel really runs with, also where the plan leaves that to it. Every plan has the same
/// fields.
Record kernel_settings(const ascend::Plan& given);

/// The operator that an aclnn call with these operands reaches, as far as that is known.
std::string_view aclnn_operator(const ascend::Plan& plan);

}  // namespace batchmm::report
