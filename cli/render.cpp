#include "render.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cases/csv.hpp"

namespace batchmm::cli {
namespace {

struct Column {
  std::string_view name;
  int width;  ///< Fixed, because rows are printed as they finish.
};
constexpr std::array<Column, 10> kColumns{{{"name", 16},
                                           {"a", 15},
                                           {"b", 15},
                                           {"dtype", 5},
                                           {"strategy", 20},
                                           {"threads", 7},
                                           {"time_us", 8},
                                           {"gflops", 7},
                                           {"gb_per_s", 8},
                                           {"check", 6}}};

std::string value_of(const Field& field) {
  return std::visit(
      []<class Value>(const Value& value) -> std::string {
        if constexpr (std::is_same_v<Value, std::monostate>) {
          return "";
        } else {
          return fmt::format("{}", value);
        }
      },
      field.value);
}

bool is_text(const Field& field) { return std::holds_alternative<std::string>(field.value); }

template <class Cell>
std::string csv_line(const Record& record, Cell cell) {
  std::string line;
  for (const Field& field : record) line += cell(field) + (&field == &record.back() ? '\n' : ',');
  return line;
}

template <class Cell>
std::string columns_line(const Record& record, Cell cell) {
  std::string line;
  for (const Column& column : kColumns) {
    for (const Field& field : record) {
      if (field.name != column.name) continue;
      line += is_text(field) ? fmt::format("{:<{}}  ", cell(field), column.width)
                             : fmt::format("{:>{}}  ", cell(field), column.width);
    }
  }
  return line.erase(line.find_last_not_of(' ') + 1) + '\n';
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 0x20 || code == 0x7f) {
      shown += fmt::format("\\x{:02x}", code);
    } else {
      shown += letter;
    }
  }
  return shown;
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

std::string render_columns_header(const Record& record) {
  return columns_line(record, [](const Field& field) { return field.name; });
}

std::string render_columns_row(const Record& record) {
  return columns_line(record, [](const Field& field) { return printable(value_of(field)); });
}

}  // namespace batchmm::cli
