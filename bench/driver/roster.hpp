// The contenders' names, and what each stands for.
#pragma once

#include <string>
#include <vector>

namespace batchmm::bench {

enum class Role { batchmm, peer, limit };

struct Contender {
  std::string name;
  Role role;
  std::string program;  ///< Its file is contender-PROGRAM, beside the driver's.
  std::string variant;
};

/// Those who race by default.
std::vector<std::string> default_names();
/// Every name, for the help and for errors.
std::string known_names();

/// Throws Error for an unknown name. "limit" and "all" stand for several; repeats are dropped.
std::vector<Contender> roster_of(const std::vector<std::string>& names);

}  // namespace batchmm::bench
