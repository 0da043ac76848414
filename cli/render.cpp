#include "render.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "batchmm/error.hpp"
#include "cases/csv.hpp"

namespace batchmm::cli {
namespace {

bool is_text(const Field& field) { return std::holds_alternative<std::string>(field.value); }

template <class Cell>
std::string csv_line(const Record& record, Cell cell) {
  std::string line;
  for (const Field& field : record) {
    line += cell(field);
    line += &field == &record.back() ? '\n' : ',';
  }
  return line;
}

}  // namespace

std::string value_of(const Field& field) {
  if (const auto* whole = std::get_if<std::int64_t>(&field.value)) return fmt::to_string(*whole);
  if (const auto* number = std::get_if<double>(&field.value)) return fmt::to_string(*number);
  if (const auto* text = std::get_if<std::string>(&field.value)) return *text;
  return "";
}

std::string render_list(const Record& record) {
  std::size_t width = 0;
  for (const Field& field : record) width = std::max(width, field.name.size());
  std::string lines;
  for (const Field& field : record) {
    lines += fmt::format("{:<{}}  {}\n", field.name, width, printable(value_of(field)));
  }
  return lines;
}

std::string render_csv_header(const Record& record) {
  return csv_line(record, [](const Field& field) { return field.name; });
}

std::string render_csv_row(const Record& record) {
  return csv_line(record, [](const Field& field) {
    return is_text(field) ? cases::csv_cell(value_of(field)) : value_of(field);
  });
}

}  // namespace batchmm::cli
