#include "cpu/runtime/host.hpp"

#include <algorithm>
#include <fstream>

#include "batchmm/options.hpp"
#include "cpu/kernels/dispatch.hpp"
#include "plan/indexing.hpp"
#include "problem/fail.hpp"

namespace batchmm::cpu {
namespace {

namespace fs = std::filesystem;

template <class T>
T first_value(const fs::path& file) {
  T value{};
  std::ifstream(file) >> value;
  return value;
}

// From sysfs, since glibc's sysconf gives the L3 of all the dies of an AMD package together.
Machine detect_machine() {
  // Where sysfs is hidden, assume the smallest caches of any CPU with AVX2.
  Machine machine{chosen_isa(), 32 << 10, 256 << 10, 2 << 20, 1};
  for (int index = 0;; ++index) {
    const fs::path cache = "/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index);
    const std::int64_t bytes = first_value<std::int64_t>(cache / "size") << 10;
    if (bytes <= 0) return machine;
    if (first_value<std::string>(cache / "type") == "Instruction") continue;
    const int level = first_value<int>(cache / "level");
    if (level == 1) machine.l1_bytes = bytes;
    if (level == 2) machine.l2_bytes = bytes;
    if (level == 3) machine.l3_bytes = bytes;
  }
}

// Version 2 has "max 100000" or "150000 100000" in one file; version 1 has two, and -1 for no
// limit.
std::optional<std::int64_t> quota_of_group(const fs::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    quota = first_value<std::int64_t>(group / "cpu.cfs_quota_us");
    period = first_value<std::int64_t>(group / "cpu.cfs_period_us");
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return ceil_div(quota, period);
}

}  // namespace

const Machine& host_machine() {
  static const Machine kMachine = detect_machine();
  return kMachine;
}

std::string cpu_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "unknown";
}

std::optional<int> cgroup_cpu_quota(const fs::path& root) {
  std::optional<int> least;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    if (!controllers.empty() && concat(',', controllers, ',').find(",cpu,") == std::string::npos)
      continue;
    const fs::path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    // Any ancestor may set the limit, and a container sees its own group at the mount point.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of_group(mount / group)) {
        least = static_cast<int>(std::min<std::int64_t>(*quota, least.value_or(kMaxThreads)));
      }
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace batchmm::cpu
