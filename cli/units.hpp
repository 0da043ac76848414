// Sizes and times as people read them.
#pragma once

#include <string>

#include "batchmm/view.hpp"

namespace batchmm::cli {

/// As a double, so that sums of sizes cannot overflow.
double bytes_of(const Layout& layout);

/// To as many digits as a measurement deserves.
double rounded(double measurement);
/// To the nanosecond, as the Ascend profiler gives times.
double rounded_us(double us);
/// "1.5 GB".
std::string format_bytes(double bytes);
/// "12.34 us".
std::string format_seconds(double seconds);

}  // namespace batchmm::cli
