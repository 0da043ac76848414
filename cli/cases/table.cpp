#include "cases/table.hpp"

#include <algorithm>
#include <sstream>

#include "cases/csv.hpp"
#include "cases/input_file.hpp"
#include "cases/reject.hpp"
#include "cases/text.hpp"

namespace batchmm::cases {
namespace {

// Far above the table of any model; it ends an endless stream.
constexpr std::size_t kMaxTableMiB = 64;

/// A column's name without its case and word breaks, so that "Trans A" names trans_a.
std::string column_key(std::string_view title) {
  std::string key = normalized(title);
  std::erase_if(key, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  return key == "dtypes" ? "dtype" : key;
}

class Header {
 public:
  Header(const CsvRow& row, char delimiter) : delimiter_(delimiter) {
    for (const std::string& title : row.cells) keys_.push_back(column_key(title));
  }

  [[nodiscard]] bool has_operands() const { return count("a") > 0 && count("b") > 0; }

  /// The row's cell in the column; empty if it is blank or there is no such column.
  [[nodiscard]] std::string cell(const CsvRow& row, std::string_view column) const {
    const std::string key = column_key(column);
    std::string found;
    for (std::size_t i = 0; i < std::min(keys_.size(), row.cells.size()); ++i) {
      if (keys_[i] != key || normalized(row.cells[i]).empty()) continue;
      if (!found.empty() && found != row.cells[i]) {
        reject("two columns give it, as {} and {}", excerpt(found), excerpt(row.cells[i]));
      }
      found = row.cells[i];
    }
    return found;
  }

  [[nodiscard]] std::size_t width() const { return keys_.size(); }
  /// Spreadsheets write semicolons where the comma is the decimal mark.
  [[nodiscard]] bool decimal_comma() const { return delimiter_ == ';'; }

 private:
  [[nodiscard]] std::ptrdiff_t count(std::string_view key) const {
    return std::count(keys_.begin(), keys_.end(), key);
  }

  std::vector<std::string> keys_;
  char delimiter_;
};

bool blank_from(const CsvRow& row, std::size_t first) {
  for (std::size_t i = first; i < row.cells.size(); ++i) {
    if (!normalized(row.cells[i]).empty()) return false;
  }
  return true;
}

bool is_comment(const CsvRow& row) {
  return !row.cells.empty() && row.cells[0].starts_with('#') && blank_from(row, 1);
}

std::vector<DType> parse_dtypes(const std::string& text) {
  std::vector<DType> dtypes;
  std::istringstream words(normalized(text));
  for (std::string word; words >> word;) dtypes.push_back(parse_dtype(word));
  return dtypes;
}

std::vector<Case> parse_cases(const Header& header, const CsvRow& row, Case problem) {
  if (row.malformed) reject("a quote is stray or never closed");
  if (!blank_from(row, header.width())) {
    reject("the row has {} cells, but the header has {}", row.cells.size(), header.width());
  }
  const auto read = [&](std::string_view column, auto& value, auto parse) {
    return about(fmt::format("column {}", column), [&] {
      const std::string cell = header.cell(row, column);
      if (!cell.empty()) value = parse(cell);
      return !cell.empty();
    });
  };
  const auto text = [](const std::string& cell) { return cell; };
  const auto number = [&](std::string cell) {
    if (header.decimal_comma()) std::replace(cell.begin(), cell.end(), ',', '.');
    return parse_number(cell);
  };

  if (!read("a", problem.a, parse_shape)) reject("column a: the shape is missing");
  if (!read("b", problem.b, parse_shape)) reject("column b: the shape is missing");
  read("family", problem.family, text);
  read("name", problem.name, text);
  read("trans_a", problem.trans_a, parse_flag);
  read("trans_b", problem.trans_b, parse_flag);
  read("interleaved", problem.interleaved, parse_flag);
  read("bias", problem.bias, parse_flag);
  read("sum_batch", problem.sum_batch, parse_flag);
  read("alpha", problem.alpha, number);
  read("beta", problem.beta, number);
  read("out_dtype", problem.out_dtype,
       [](const std::string& cell) { return parse_dtype(normalized(cell)); });
  read("strategy", problem.strategy,
       [](const std::string& cell) { return parse_strategy(normalized(cell)); });
  std::vector<DType> dtypes{problem.dtype};
  read("dtype", dtypes, parse_dtypes);

  std::vector<Case> cases;
  for (const DType dtype : dtypes) {
    problem.dtype = dtype;
    cases.push_back(problem);
  }
  return cases;
}

std::vector<Row> parse_rows(const Header& header, std::span<const CsvRow> rows,
                            const Case& defaults) {
  std::vector<Row> parsed;
  for (const CsvRow& row : rows) {
    if (!row.malformed && (blank_from(row, 0) || is_comment(row))) continue;
    try {
      parsed.push_back({row.line, parse_cases(header, row, defaults), ""});
    } catch (const Error& error) {
      parsed.push_back({row.line, {}, error.what()});
    }
  }
  if (parsed.empty()) reject("the table has a header but no rows");
  return parsed;
}

}  // namespace

std::vector<Row> parse_table(std::string_view text, const Case& defaults) {
  if (text.find('\0') != std::string_view::npos) {
    reject("it is not UTF-8 text; save it as CSV UTF-8");
  }
  constexpr std::string_view kByteOrderMark = "\ufeff";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

  // The right delimiter is the one that reveals a header. Rows above that are titles.
  for (const char delimiter : {',', ';', '\t', '|'}) {
    const std::vector<CsvRow> rows = split_csv(text, delimiter);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Header header(rows[i], delimiter);
      if (header.has_operands())
        return parse_rows(header, std::span(rows).subspan(i + 1), defaults);
    }
  }
  reject("no header row names the columns a and b");
}

std::vector<Row> read_table(const std::string& path, const Case& defaults) {
  return about(path, [&] {
    const std::string text = InputFile(path).read_text((kMaxTableMiB << 20) + 1);
    if (text.size() > kMaxTableMiB << 20) reject("a table may have at most {} MiB", kMaxTableMiB);
    return parse_table(text, defaults);
  });
}

}  // namespace batchmm::cases
