// Cases that nobody has tuned to.
#pragma once

#include <cstdint>
#include <string>

namespace batchmm::bench {

/// A table of `count` cases, whose families take turns. One seed gives one table on every machine.
std::string random_table(int count, std::uint64_t seed);

}  // namespace batchmm::bench
