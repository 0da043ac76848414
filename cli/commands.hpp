#pragma once

#include "arguments.hpp"

namespace batchmm::cli {

/// The exit statuses, from best to worst.
enum class Status { done = 0, check_failed = 1, bad_input = 2 };

/// A kernel's fault is a wrong result that was caught early, not bad input.
inline Status status_of(const Error& error) {
  return error.code() == ErrorCode::kernel_fault ? Status::check_failed : Status::bad_input;
}

/// Does what the arguments ask. Throws Error for bad input, except in one row of a table.
Status execute(const Arguments& arguments);

}  // namespace batchmm::cli
