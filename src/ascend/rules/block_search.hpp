#pragma once

#include "ascend/rules/rules.hpp"

namespace batchmm::ascend {

/// Sets base_m, base_n and base_k by CANN's cube-bound model.
void search_block(const Context& context, Tiling& tiling);

}  // namespace batchmm::ascend
