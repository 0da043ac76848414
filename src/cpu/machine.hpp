#pragma once

#include <cstdint>

#include "cpu/isa/geometry.hpp"

namespace batchmm::cpu {

/// All that the rules know of the hardware.
struct Machine {
  Isa isa;
  std::int64_t l1_bytes, l2_bytes;  ///< Data cache of one core.
  std::int64_t l3_bytes;            ///< Shared.
  int threads;
};

}  // namespace batchmm::cpu
