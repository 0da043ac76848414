// What each contender's source file defines. main.cpp makes a program of it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "contenders/operands.hpp"

namespace batchmm::bench {

/// One way to do a case. Whatever can be made beforehand has been; `run` is what is timed.
struct Way {
  std::string name;
  std::function<void()> run;
  bool writes_product = true;  ///< False only for the loops that measure the machine's limit.
};

/// For the report's header: the release, and the instruction set that it chose.
std::string contender_version();

/// The reasonable ways to do the case; the fastest correct one counts. To decline, return none or
/// throw an unsupported Error. `operands` outlive the ways.
std::vector<Way> contender_ways(Operands& operands, std::string_view variant);

}  // namespace batchmm::bench
