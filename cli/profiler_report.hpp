// What the command says about a profiler's table.
#pragma once

#include <string>

#include "arguments.hpp"
#include "profiler/table.hpp"
#include "target.hpp"

namespace batchmm::cli {

/// The plan, or with that command the profile, of the group's first reading that the target
/// accepts; what the other readings would take; and the measurements. Throws Error if it accepts
/// none.
Record group_record(const profiler::Group& group, const Target& target, const Arguments& arguments);

/// "skipped 3 operators other than BatchMatMulV3: 2 Add, 1 MatMulV3".
std::string describe_skipped(const profiler::Table& table);

}  // namespace batchmm::cli
