#include "api/targets.hpp"

#include "batchmm/batchmm.hpp"
#include "problem/fail.hpp"

namespace batchmm {

std::vector<std::string> targets() {
  std::vector<std::string> names{std::string(kCpuTarget), std::string(kCudaTarget)};
  for (const ascend::Chip& chip : ascend::built_in_chips()) names.push_back(chip.name);
  return names;
}

std::string target_list() {
  std::string list;
  for (const std::string& target : targets()) list.append(list.empty() ? "" : " ").append(target);
  return list;
}

const ascend::Chip& built_in_chip(std::string_view target) {
  if (const ascend::Chip* chip = ascend::find_chip(target)) return *chip;
  if (target == kCpuTarget || target == kCudaTarget) fail("target ", target, " is no Ascend chip");
  throw Error(ErrorCode::unsupported, concat("target '", printable(target),
                                             "' is not available: this build has ", target_list()));
}

Record describe_chip(std::string_view target) { return ascend::describe(built_in_chip(target)); }

}  // namespace batchmm
