// The parts of a plan's report that are the same on every target.
#pragma once

#include <string>
#include <string_view>

#include "batchmm/record.hpp"
#include "plan/walk.hpp"
#include "problem/problem.hpp"

namespace batchmm::report {

/// "label      text\n", with the texts of consecutive lines aligned.
std::string line(std::string_view label, std::string_view text);

std::string describe(const Problem& problem);
std::string explain(const Choice& choice);

Record record(const Problem& problem);
/// "name: reason; name: reason".
std::string refusals(const Choice& choice);

}  // namespace batchmm::report
