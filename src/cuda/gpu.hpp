#pragma once

#include <cstdint>
#include <string_view>

namespace batchmm::cuda {

/// All that the planner knows of a GPU.
struct Gpu {
  std::string_view name;
  int device;      ///< CUDA's number for it; -1 for one that is only described.
  int capability;  ///< 90 for 9.0.
  std::int64_t multiprocessors;
  std::int64_t shared_bytes;  ///< The most for one block.
  std::int64_t l2_bytes;
  double bytes_per_cycle;  ///< The peak of its memory.
  int f64_slowdown;        ///< Beside f32.
};

/// What plans are made for where there is no GPU: the SXM card, with 3.35 TB/s at 1.98 GHz.
inline constexpr Gpu kH100{"H100", -1, 90, 132, 227 << 10, 50 << 20, 3350 / 1.98, 2};

}  // namespace batchmm::cuda
