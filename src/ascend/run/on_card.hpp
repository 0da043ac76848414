// Carries out a program on a real card. card.asc defines this in a build with NPU_ARCH, and
// no_card.cpp in any other.
#pragma once

#include <string>
#include <vector>

#include "ascend/kernels/step.hpp"

namespace batchmm::ascend {

/// `tensors` has the host's address for each Buffer::operand, of which only `output` is written.
/// Returns what went wrong, or "".
std::string run_on_card(const Program& program, const std::vector<char*>& tensors, int output);

}  // namespace batchmm::ascend
