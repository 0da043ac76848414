// What a plan asks of the chip: room in its buffers, and time on its roofline.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ascend/plan.hpp"

namespace batchmm::ascend {

struct BufferUse {
  std::string_view name;
  std::int64_t bytes, capacity;

  [[nodiscard]] bool fits() const { return bytes <= capacity; }
};

enum CoreBuffer { kL1, kL0a, kL0b, kL0c, kUb, kBiasTable, kCoreBuffers };
using BufferUses = std::array<BufferUse, kCoreBuffers>;

/// What the plan's kernel takes of one core's buffers, with all of their rotating copies.
BufferUses buffer_use(const Plan& plan);

/// A buffer of which one call would have to move more than its parameters can count. Only chips
/// with larger buffers than the 950's have room for that.
std::optional<CoreBuffer> buffer_beyond_one_call(const Plan& plan);

/// Lower bounds on the time, from the chip's peak rates.
struct Roofline {
  explicit Roofline(const Plan& plan);

  double compute_us;  ///< The padded product, spread evenly over all cube cores.
  double memory_us;   ///< A, B and what L2 cannot keep of C, crossing the memory bus once.

  [[nodiscard]] double us() const { return compute_bound() ? compute_us : memory_us; }
  [[nodiscard]] bool compute_bound() const { return compute_us > memory_us; }
};

}  // namespace batchmm::ascend
