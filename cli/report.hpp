// What the command says about a plan, a profile or a run.
#pragma once

#include <string>

#include "job.hpp"
#include "run.hpp"

namespace batchmm::cli {

/// The plan's own record, whatever else of the problem it leaves out, and the tuning's, if any.
Record plan_record(const Job& job, const Planned& planned);
/// The same with the plan's profile.
Record profile_record(const Job& job, const Planned& planned, const Profile& profile);
/// The same with the times and the check.
Record run_record(const Job& job, const Planned& planned, const RunResult& result);
/// A run in a few lines for a person.
Record run_summary(const Job& job, const Plan& plan, const RunResult& result);

}  // namespace batchmm::cli
