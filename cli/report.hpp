// What the command says about a plan or a run.
#pragma once

#include <string>

#include "job.hpp"
#include "run.hpp"

namespace batchmm::cli {

/// The plan's own record, and whatever else of the problem it leaves out.
Record plan_record(const Job& job, const Plan& plan);
/// The same, followed by the time, the rates and the check.
Record run_record(const Job& job, const Plan& plan, const RunResult& result);
/// A run in a few lines for a person.
Record run_summary(const Job& job, const Plan& plan, const RunResult& result);

}  // namespace batchmm::cli
