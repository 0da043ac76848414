// CSV text to cells and back.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace batchmm::cases {

struct CsvRow {
  int line = 0;  ///< Where the row starts, from 1.
  std::vector<std::string> cells;
  bool malformed = false;  ///< A quote is stray or never closed; the next row starts a line later.
};

/// Lines end in LF, CRLF or CR. Empty lines give no row.
std::vector<CsvRow> split_csv(std::string_view text, char delimiter);

/// The text as a cell that a spreadsheet shows as text, and never runs as a formula.
std::string csv_cell(std::string_view text);

}  // namespace batchmm::cases
