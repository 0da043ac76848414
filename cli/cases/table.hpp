// Reads a CSV table of problems. docs/command.md lists the columns.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cases/case.hpp"
#include "cases/sheet.hpp"

namespace batchmm::cases {

struct Row {
  int line = 0;             ///< Where the row starts in the file, from 1.
  std::vector<Case> cases;  ///< One for each of the row's dtypes; none if the row is bad.
  std::string error;        ///< Why the row is bad; empty if it is not.
};

bool names_shapes(const Header& header);

/// `cells` is the row as it was read, for any columns of the caller's own.
using RowVisitor = std::function<void(const Row& row, const CsvRow& cells)>;

/// An absent column or a blank cell takes its value from `defaults`.
void for_each_row(Sheet sheet, const Case& defaults, const RowVisitor& visit);

}  // namespace batchmm::cases
