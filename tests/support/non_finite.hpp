// Floats, so that they convert to either width without narrowing.
#pragma once

#include <limits>

namespace batchmm::test {

inline constexpr float kInf = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

}  // namespace batchmm::test
