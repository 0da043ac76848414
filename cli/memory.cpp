#include "memory.hpp"

#include <algorithm>
#include <fstream>
#include <limits>

namespace batchmm::cli {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

double available(const std::string& root) {
  std::ifstream meminfo(root + "/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    if (double kib = 0; word == "MemAvailable:" && meminfo >> kib) return kib * 1024;
  }
  return kUnlimited;
}

/// The least limit from `group` up. A limit of "max", or no file, is none.
double least_limit(const std::string& mount, std::string group, const char* file) {
  double least = kUnlimited;
  for (;; group.erase(group.rfind('/'))) {
    if (double bytes = 0; std::ifstream(mount + group + '/' + file) >> bytes) {
      least = std::min(least, bytes);
    }
    if (!group.starts_with('/')) return least;
  }
}

}  // namespace

double usable_memory(const std::string& root) {
  double usable = available(root);
  const std::string mount = root + "/sys/fs/cgroup";
  std::ifstream groups(root + "/proc/self/cgroup");
  // A line is "number:controllers:path"; version 2 names no controllers.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (controllers.empty()) {
      usable = std::min(usable, least_limit(mount, path, "memory.max"));
    } else if (controllers == "memory") {
      usable = std::min(usable, least_limit(mount + "/memory", path, "memory.limit_in_bytes"));
    }
  }
  return usable;
}

}  // namespace batchmm::cli
