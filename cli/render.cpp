#include "render.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "cases/csv.hpp"

namespace batchmm::cli {
namespace {

struct Column {
  std::string_view name;
  int width;  ///< Fixed, because rows are printed as they finish.
};
constexpr Column kCpuColumns[] = {{"name", 16},     {"a", 15},      {"b", 15},      {"dtype", 5},
                                  {"strategy", 20}, {"threads", 7}, {"time_us", 8}, {"gflops", 7},
                                  {"gb_per_s", 8},  {"check", 6}};
constexpr Column kAscendColumns[] = {
    {"name", 16},     {"chip", 8},        {"a", 18},    {"b", 18},     {"dtype", 5},
    {"strategy", 20}, {"tiling_key", 10}, {"cores", 5}, {"base_m", 6}, {"base_n", 6},
    {"base_k", 6},    {"core_use", 8},    {"bound", 7}};
constexpr Column kProfileColumns[] = {
    {"line", 6},  {"total_us", 12}, {"calls", 6},   {"a", 18},          {"b", 18},
    {"dtype", 5}, {"trans_a", 7},   {"trans_b", 7}, {"strategy", 20},   {"block_dim", 9},
    {"cores", 5}, {"core_use", 8},  {"bound", 7},   {"transposes", 10}, {"alternatives", 0}};

std::span<const Column> columns_of(const Record& record) {
  const auto has = [&](std::string_view name) {
    return std::ranges::find(record, name, &Field::name) != record.end();
  };
  if (has("calls")) return kProfileColumns;
  if (has("tiling_key")) return kAscendColumns;
  return kCpuColumns;
}

std::string value_of(const Field& field) {
  if (const auto* whole = std::get_if<std::int64_t>(&field.value)) return fmt::to_string(*whole);
  if (const auto* number = std::get_if<double>(&field.value)) return fmt::to_string(*number);
  if (const auto* text = std::get_if<std::string>(&field.value)) return *text;
  return "";
}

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

template <class Cell>
std::string columns_line(const Record& record, Cell cell) {
  std::string line;
  for (const Column& column : columns_of(record)) {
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
  return columns_line(record, [](const Field& field) {
    const auto* fraction = field.name == "core_use" ? std::get_if<double>(&field.value) : nullptr;
    return fraction ? fmt::format("{:.0f}%", 100 * *fraction) : printable(value_of(field));
  });
}

}  // namespace batchmm::cli
