#include "cases/sheet.hpp"

#include <algorithm>
#include <utility>

#include "cases/input_file.hpp"
#include "cases/text.hpp"

namespace batchmm::cases {
namespace {

// Over a million of a profiler's rows.
constexpr std::int64_t kMaxFileMiB = 512;
// A pipe's size is known only by reading it, and an endless one should be refused promptly.
constexpr std::int64_t kMaxPipedMiB = 64;
// The header lies within both of these.
constexpr int kMaxTitleRows = 1000;
constexpr std::size_t kMaxHeadMiB = 1;

/// A column's name without its case and word breaks, so that "Trans A" names trans_a.
std::string column_key(std::string_view title) {
  // A Chinese keyboard types full-width brackets.
  std::string key = replaced(replaced(normalized(title), "（", '('), "）", ')');
  std::erase_if(key, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  return key;
}

bool blank_from(const CsvRow& row, std::size_t first) {
  for (std::size_t i = first; i < row.cells.size(); ++i) {
    if (!trimmed(row.cells[i]).empty()) return false;
  }
  return true;
}

bool is_comment(const CsvRow& row) {
  return !row.cells.empty() && row.cells[0].starts_with('#') && blank_from(row, 1);
}

void require_lines_of_text(std::string_view text, int lines_before = 0) {
  if (text.find('\0') != std::string_view::npos) {
    reject("it is not UTF-8 text; save it as CSV UTF-8");
  }
  require_short_lines(text, lines_before);
}

/// Holds only a piece at a time, since fresh memory for a whole file can take a second to touch.
void require_lines_of_text(InputFile file) {
  // Pieces overlap by a row's limit, so one of them holds too much of any longer line.
  constexpr std::size_t kOverlap = kMaxRowKiB << 10;
  constexpr std::size_t kPiece = 8 * kOverlap;
  std::string piece;
  for (int lines = 0;; lines -= count_lines(piece)) {
    piece = file.read_text(kPiece, std::move(piece));
    require_lines_of_text(piece, lines);
    if (piece.size() < kPiece) return;
    lines += count_lines(piece);
    piece.erase(0, kPiece - kOverlap);
  }
}

Sheet find_header(std::string_view text, bool (*is_header)(const Header&),
                  std::string_view wanted) {
  require_lines_of_text(text);
  const bool is_long = text.size() >= kMaxHeadMiB << 20;
  constexpr std::string_view kByteOrderMark = "\ufeff";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

  // The right delimiter is the one that reveals a header. Rows above that are titles. The
  // delimiters take turns, so that a wrong one never reads the whole of a long table.
  CsvReader readers[] = {{text, ','}, {text, ';'}, {text, '\t'}, {text, '|'}};
  CsvRow row;
  for (int titles = 0; titles < kMaxTitleRows; ++titles) {
    for (CsvReader& reader : readers) {
      if (!reader.next(row)) continue;
      Sheet sheet{Header(row, reader.delimiter()), reader};
      if (is_header(sheet.header)) return sheet;
    }
  }
  if (readers[0].next(row)) {
    reject("no header row names {}, in the first {} rows", wanted, kMaxTitleRows);
  }
  reject("no header row names {}{}", wanted,
         is_long ? fmt::format(", in the first {} MiB", kMaxHeadMiB) : "");
}

}  // namespace

std::string_view Column::cell(const CsvRow& row) const {
  std::string_view found;
  for (const std::size_t position : positions_) {
    if (position >= row.cells.size() || trimmed(row.cells[position]).empty()) continue;
    const std::string_view text = row.cells[position];
    if (!found.empty() && found != text) {
      reject("{}: two columns give it, as {} and {}", label_, excerpt(found), excerpt(text));
    }
    found = text;
  }
  return found;
}

Header::Header(const CsvRow& row, char delimiter) : delimiter_(delimiter) {
  for (const std::string& title : row.cells) keys_.push_back(column_key(title));
}

Column Header::column(std::initializer_list<std::string_view> titles) const {
  std::string_view shown = *titles.begin();
  std::vector<std::size_t> positions;
  for (const std::string_view title : titles) {
    const std::string key = column_key(title);
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      if (keys_[i] != key) continue;
      if (positions.empty()) shown = title;
      positions.push_back(i);
    }
  }
  return {shown, std::move(positions)};
}

void Header::require_fit(const CsvRow& row) const {
  if (row.malformed) reject("a quote is stray, or not closed within {} KiB", kMaxRowKiB);
  if (!blank_from(row, keys_.size())) {
    reject("the row has {} cells, but the header has {}", row.cells.size(), keys_.size());
  }
}

double Header::parse_number(std::string_view cell) const {
  std::string text(cell);
  // Spreadsheets write semicolons where the comma is the decimal mark.
  if (delimiter_ == ';') std::replace(text.begin(), text.end(), ',', '.');
  return cases::parse_number(text);
}

bool Sheet::next(CsvRow& row) {
  while (rows.next(row)) {
    if (row.malformed || !(blank_from(row, 0) || is_comment(row))) return true;
  }
  return false;
}

Sheet find_sheet(std::string_view text, bool (*is_header)(const Header&), std::string_view wanted) {
  Sheet sheet = find_header(text, is_header, wanted);
  if (CsvRow row; !Sheet(sheet).next(row)) reject("the table has a header but no rows");
  return sheet;
}

Sheet read_sheet(const std::string& path, std::string& text, bool (*is_header)(const Header&),
                 std::string_view wanted) {
  InputFile file(path);
  if (file.remaining() >= kMaxFileMiB << 20) reject("a table must be under {} MiB", kMaxFileMiB);
  const std::size_t limit = (file.remaining() ? kMaxFileMiB : kMaxPipedMiB) << 20;

  // A large file that is no table is refused before the rest of it is in memory.
  text = file.read_text(kMaxHeadMiB << 20);
  if (text.size() == kMaxHeadMiB << 20) {
    find_header(text, is_header, wanted);
    if (file.remaining()) require_lines_of_text(InputFile(path));
  }

  text = file.read_text(limit, std::move(text));
  if (text.size() == limit) {
    reject("a table must be under {} MiB from a pipe, or {} MiB in a file", kMaxPipedMiB,
           kMaxFileMiB);
  }
  return find_sheet(text, is_header, wanted);
}

}  // namespace batchmm::cases
