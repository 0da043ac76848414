// Reads a CSV table of problems. docs/command.md lists the columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cases/case.hpp"

namespace batchmm::cases {

struct Row {
  int line = 0;             ///< Where the row starts in the file, from 1.
  std::vector<Case> cases;  ///< One for each of the row's dtypes; none if the row is bad.
  std::string error;        ///< Why the row is bad; empty if it is not.
};

/// An absent column or a blank cell takes its value from `defaults`. Throws Error only for a fault
/// of the whole table.
std::vector<Row> parse_table(std::string_view text, const Case& defaults = {});
std::vector<Row> read_table(const std::string& path, const Case& defaults = {});

}  // namespace batchmm::cases
