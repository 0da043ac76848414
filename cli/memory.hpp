#pragma once

#include <string>

namespace batchmm::cli {

/// The bytes that this process can fill without being killed: what Linux has available, within the
/// limit of each enclosing cgroup. `root` is where /proc and /sys are found.
double usable_memory(const std::string& root = "");

}  // namespace batchmm::cli
