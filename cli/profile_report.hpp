// What the command says about a profiler's table.
#pragma once

#include <string>

#include "profile/profile.hpp"
#include "target.hpp"

namespace batchmm::cli {

/// The plan of the group's first reading that the target accepts, what the other readings would
/// take, and the measurements. Throws Error if it accepts none.
Record group_record(const profile::Group& group, const Target& target);

/// "skipped 3 rows of other operators: 2 Add, 1 MatMulV3".
std::string describe_skipped(const profile::Profile& profile);

}  // namespace batchmm::cli
