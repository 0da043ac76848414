#pragma once

#include <cstdio>
#include <string_view>

namespace batchmm::cli {

/// Prints at once. Throws Error if it cannot: a full disk or a closed pipe is not success.
void print(std::string_view text, std::FILE* stream = stdout);
/// One line on standard error.
void print_error(std::string_view message);

}  // namespace batchmm::cli
