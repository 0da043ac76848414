// The table that BATCHMM_PROFILE names: a row for each product that is run.
#pragma once

#include <string>

#include "batchmm/batchmm.hpp"

namespace batchmm::aclnn {

/// Starts the table, unless this process has already started that one. Throws Error if it cannot.
void open_profile_log();
bool is_profiling();

/// The times are left blank if the product is too much work to predict.
std::string profile_row(const char* operation, const Plan& on_chip);
void log_profile_row(const std::string& row);

}  // namespace batchmm::aclnn
