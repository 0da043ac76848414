// CSV text to cells and back.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace batchmm::cases {

// A profiler's row has under 1 KiB.
inline constexpr std::size_t kMaxRowKiB = 512;

struct CsvRow {
  int line = 0;  ///< Where the row starts, from 1.
  std::vector<std::string> cells;
  /// A quote is stray, or not closed within the limit; the next row starts a line later.
  bool malformed = false;
};

/// A last line counts even without its ending.
int count_lines(std::string_view text);
/// Throws Error, naming the line, if one is beyond a row's limit.
void require_short_lines(std::string_view text, int lines_before);

/// Gives the rows of a text in turn. Lines end in LF, CRLF or CR. Empty lines give no row.
class CsvReader {
 public:
  CsvReader(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  /// Overwrites `row`; false at the end.
  bool next(CsvRow& row);
  [[nodiscard]] char delimiter() const { return delimiter_; }

 private:
  std::string_view text_;
  char delimiter_;
  int lines_ = 0;
};

/// The text as a cell that a spreadsheet shows as text, and never runs as a formula.
std::string csv_cell(std::string_view text);
/// A cell's text, without the mark that csv_cell() puts before a formula.
std::string_view unmarked(std::string_view cell);

}  // namespace batchmm::cases
