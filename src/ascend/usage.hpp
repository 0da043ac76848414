// What a plan asks of the chip: room in its buffers, and time on its roofline.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ascend/plan.hpp"

namespace batchmm::ascend {

struct BufferUse {
  std::string_view name;
  std::int64_t bytes, capacity;

  [[nodiscard]] bool fits() const { return bytes <= capacity; }
};

/// L1, L0A, L0B, L0C, UB and the bias table (BT) on one core, with all of their rotating copies. A
/// block counts only as far as the padded product reaches.
std::array<BufferUse, 6> buffer_use(const Plan& plan);

/// Lower bounds on the time, from the chip's peak rates.
struct Roofline {
  explicit Roofline(const Plan& plan);

  double compute_us;  ///< The padded product, spread evenly over all cube cores.
  double memory_us;   ///< Each operand crossing the memory bus once.

  [[nodiscard]] bool compute_bound() const { return compute_us > memory_us; }
};

}  // namespace batchmm::ascend
