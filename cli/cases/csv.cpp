#include "cases/csv.hpp"

#include <csv.h>

#include <algorithm>
#include <cstdint>

#include "cases/reject.hpp"

namespace batchmm::cases {
namespace {

bool is_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos &&
         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

bool is_line_break(char letter) { return letter == '\r' || letter == '\n'; }

/// Removes the first line from `text`, and returns it with its ending.
std::string_view take_line(std::string_view& text) {
  const std::size_t end = std::ranges::find_if(text, is_line_break) - text.begin();
  const std::string_view line = text.substr(0, end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

/// Gathers one row. libcsv counts no lines, so it is fed them one at a time.
class RowParser {
 public:
  RowParser(char delimiter, CsvRow& row) : row_(row) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser_, delimiter);
  }
  ~RowParser() { csv_free(&parser_); }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;

  /// Removes the row's lines from `text` and counts them; a malformed row has one.
  void take_row(std::string_view& text, int& lines) {
    row_.line = lines + 1;
    row_.cells.clear();
    row_.malformed = false;
    std::string_view rest = text;
    int taken = 0;
    for (; !complete_ && !row_.malformed && !rest.empty(); ++taken) {
      const std::string_view line = take_line(rest);
      const bool is_too_long = text.size() - rest.size() > kMaxRowKiB << 10;
      row_.malformed = is_too_long || csv_parse(&parser_, line.data(), line.size(), add_cell,
                                                end_row, this) != line.size();
    }
    if (row_.malformed || csv_fini(&parser_, add_cell, end_row, this) != 0) {
      take_line(text);
      row_ = {++lines, {}, true};
      return;
    }
    text = rest;
    lines += taken;
  }

 private:
  static void add_cell(void* bytes, std::size_t size, void* self) {
    static_cast<RowParser*>(self)->row_.cells.emplace_back(
        std::string_view(static_cast<const char*>(bytes), size));
  }
  static void end_row(int /*terminator*/, void* self) {
    static_cast<RowParser*>(self)->complete_ = true;
  }

  csv_parser parser_{};
  CsvRow& row_;
  bool complete_ = false;
};

}  // namespace

int count_lines(std::string_view text) {
  // A block of fixed size, with a byte for its count and no branch, is vectorised.
  constexpr std::size_t kBlock = 128;
  int lines = 0;
  for (; text.size() > kBlock; text.remove_prefix(kBlock)) {
    std::uint8_t ends = 0;
    for (std::size_t i = 0; i < kBlock; ++i) {
      ends += int{text[i] == '\n'} | (int{text[i] == '\r'} & int{text[i + 1] != '\n'});
    }
    lines += ends;
  }
  for (; !text.empty(); ++lines) take_line(text);
  return lines;
}

void require_short_lines(std::string_view text, int lines_before) {
  constexpr std::size_t kLimit = kMaxRowKiB << 10;
  for (std::string_view rest = text; !rest.empty();) {
    // Lines that end within the limit need no measuring. Its last byte is kept for a CRLF.
    const std::string_view ahead = rest.substr(0, kLimit - 1);
    rest.remove_prefix(ahead.rend() - std::find_if(ahead.rbegin(), ahead.rend(), is_line_break));
    const std::string_view before = text.substr(0, text.size() - rest.size());
    if (take_line(rest).size() > kLimit) {
      reject("line {} is over {} KiB long", lines_before + count_lines(before) + 1, kMaxRowKiB);
    }
  }
}

bool CsvReader::next(CsvRow& row) {
  while (!text_.empty()) {
    RowParser(delimiter_, row).take_row(text_, lines_);
    if (row.malformed || !row.cells.empty()) return true;
  }
  return false;
}

std::string csv_cell(std::string_view text) {
  std::string cell = std::string(is_formula(text) ? "'" : "").append(text);
  // Spreadsheets may split at any of the delimiters.
  const auto needs_quotes = [](char letter) {
    return letter == ',' || letter == ';' || letter == '\t' || letter == '|' || letter == '"' ||
           is_line_break(letter);
  };
  if (std::ranges::none_of(cell, needs_quotes)) return cell;
  std::string quoted(2 * cell.size() + 2, '\0');  // Enough if every letter is a quote.
  quoted.resize(csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
  return quoted;
}

std::string_view unmarked(std::string_view cell) {
  return cell.starts_with('\'') && is_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace batchmm::cases
