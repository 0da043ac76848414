#pragma once

#include "cuda/rules/context.hpp"
#include "plan/walk.hpp"

namespace batchmm::cuda {

/// Walks the priority table. A strategy is worthwhile unless a later one is estimated to be faster.
Tiling choose(const Context& context, std::optional<Strategy> forced, Choice& choice);

}  // namespace batchmm::cuda
