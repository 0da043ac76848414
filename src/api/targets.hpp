#pragma once

#include <string>
#include <string_view>

#include "ascend/chips/chip.hpp"

namespace batchmm {

inline constexpr std::string_view kCpuTarget = "cpu";
inline constexpr std::string_view kCudaTarget = "cuda";

/// "cpu cuda 950pr ...".
std::string target_list();
/// Throws Error unless `target` names one.
const ascend::Chip& built_in_chip(std::string_view target);

}  // namespace batchmm
