// What the operating system says of this machine.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cpu/machine.hpp"

namespace batchmm::cpu {

/// This machine, with one thread. Detected once.
const Machine& host_machine();

std::string cpu_name();

/// The whole CPUs, rounded up, that the process's cgroups allow it. Tests pass another `root`.
std::optional<int> cgroup_cpu_quota(const std::filesystem::path& root = "/");

}  // namespace batchmm::cpu
