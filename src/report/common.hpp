// The parts of a plan's report that are the same on every target.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "batchmm/record.hpp"
#include "plan/walk.hpp"
#include "problem/canonical.hpp"

namespace batchmm::report {

/// "label      text\n", with the texts of consecutive lines aligned.
std::string line(std::string_view label, std::string_view text);

std::string percent(double fraction);

/// Rows of equal length, of which the first is the heading.
using Cells = std::vector<std::vector<std::string>>;
/// A table drawn with +, - and |.
std::string boxed(const Cells& cells);

std::string describe(const Problem& problem);
std::string describe(const Canonical& product);
std::string explain(const Choice& choice);

Record record(const Problem& problem);
void append_record(Record& fields, const Canonical& product);
/// "name: reason; name: reason".
std::string refusals(const Choice& choice);

/// printable(), for XML and JSON: each byte that is not part of a character in UTF-8 becomes
/// U+FFFD.
std::string well_formed(std::string_view text);

}  // namespace batchmm::report
