// A table as people and tools save it: finds its delimiter and header, and gives its cells by
// title.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "cases/csv.hpp"
#include "cases/reject.hpp"

namespace batchmm::cases {

/// The places in a row that hold one value: none if the table lacks it.
class Column {
 public:
  Column(std::string_view title, std::vector<std::size_t> positions)
      : label_(fmt::format("column {}", title)), positions_(std::move(positions)) {}

  [[nodiscard]] bool exists() const { return !positions_.empty(); }
  [[nodiscard]] const std::string& label() const { return label_; }
  /// Empty if the cell is blank or absent.
  [[nodiscard]] std::string_view cell(const CsvRow& row) const;

  /// Sets `value` unless the cell is blank, and says whether it did. An Error names the column.
  template <class Value, class Parse>
  bool read(const CsvRow& row, Value& value, Parse parse) const {
    const std::string_view text = cell(row);
    if (!text.empty()) value = about(label_, [&] { return parse(text); });
    return !text.empty();
  }

 private:
  std::string label_;
  std::vector<std::size_t> positions_;
};

class Header {
 public:
  Header(const CsvRow& row, char delimiter);

  /// The column with any of these titles, whatever their letter case and word breaks.
  [[nodiscard]] Column column(std::initializer_list<std::string_view> titles) const;
  /// Throws Error if the row's quotes or its number of cells make it unreadable.
  void require_fit(const CsvRow& row) const;
  /// A finite number, with the decimal mark that the table's delimiter allows.
  [[nodiscard]] double parse_number(std::string_view cell) const;

 private:
  std::vector<std::string> keys_;
  char delimiter_;
};

struct Sheet {
  Header header;
  CsvReader rows;  ///< Those below the header.

  /// Reads the next row that is neither blank nor a comment; false at the end.
  bool next(CsvRow& row);
};

/// The sheet under the first row that `is_header` accepts; it refers to `text`. Throws Error,
/// saying that no row names the `wanted` columns, if there is none.
Sheet find_sheet(std::string_view text, bool (*is_header)(const Header&), std::string_view wanted);

/// The same for a file or pipe, which it reads into `text`. Throws Error if that is too large.
Sheet read_sheet(const std::string& path, std::string& text, bool (*is_header)(const Header&),
                 std::string_view wanted);

}  // namespace batchmm::cases
