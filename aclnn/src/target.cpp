#include "target.hpp"

#include <cstdlib>

#include "batchmm/batchmm.hpp"

namespace batchmm::aclnn {

std::string_view target() {
  const char* name = std::getenv("BATCHMM_TARGET");
  return name == nullptr || *name == '\0' ? kCpu : name;
}

void check_target() {
  std::string known;
  for (const std::string& name : targets()) {
    if (name == "cuda") continue;  // What CANN calls device memory is the host's here.
    if (name == target()) return;
    known.append(" ").append(name);
  }
  throw Error(ErrorCode::invalid_argument, std::string("BATCHMM_TARGET is '")
                                               .append(target())
                                               .append("', but must be one of")
                                               .append(known));
}

std::string_view modelled_chip() { return target() == kCpu ? "950pr" : target(); }

const char* soc_name() { return modelled_chip() == "950dt" ? "Ascend950DT" : "Ascend950PR"; }

}  // namespace batchmm::aclnn
