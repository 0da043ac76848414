#pragma once

#include "commands.hpp"

namespace batchmm::cli {

/// Plans, profiles or runs the table of --cases. A bad row is named on standard error and the rest
/// go on.
Status execute_table(const Arguments& arguments);

}  // namespace batchmm::cli
