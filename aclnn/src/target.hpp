// Where products run, by the environment variable BATCHMM_TARGET.
#pragma once

#include <string_view>

namespace batchmm::aclnn {

inline constexpr std::string_view kCpu = "cpu";

std::string_view target();
/// Throws Error if batchmm has no such target.
void check_target();
/// The chip whose times are predicted: the target, or for the CPU the 950PR.
std::string_view modelled_chip();
const char* soc_name();

}  // namespace batchmm::aclnn
