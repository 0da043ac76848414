// Chooses the few fields of a table's row that fit a terminal, and aligns them.
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "batchmm/error.hpp"
#include "cases/fields.hpp"
#include "comparison.hpp"
#include "render.hpp"

namespace batchmm::cli {
namespace {

using cases::find_field;
using cases::has_field;

struct Column {
  std::string_view name;
  /// Fixed, because rows are printed as they finish. Negative for text, which is set to the left.
  int width;
};
using Columns = std::vector<Column>;

bool is_compared(const Record& record) {
  return has_field(record, ComparisonFields("kernel", is_tuned(record)).measured);
}

Columns predictions(const Record& record) {
  if (is_compared(record) || (has_field(record, "kernel_us") && !is_tuned(record))) {
    return {{"times", -9},  {"kernel_us", 10}, {"mac_us", 10},     {"scalar_us", 9},
            {"mte1_us", 9}, {"mte2_us", 10},   {"fixpipe_us", 10}, {"bottleneck", -10}};
  }
  if (has_field(record, "check")) {
    return {{"cores", 5}, {"predicted_kernel_us", 19}, {"host_seconds", 12}, {"check", -6}};
  }
  return {{"untuned_strategy", -20}, {"times", -9}, {"untuned_us", 10}, {"tuned_us", 10}};
}

/// For rows with predicted times. A record that lacks one of these fields goes without it.
Columns timed_columns(const Record& record) {
  const bool of_calls = has_field(record, "calls");
  Columns columns = of_calls ? Columns{{"line", 6}, {"calls", 6}} : Columns{{"name", -24}};
  const auto add = [&](const Columns& more) {
    columns.insert(columns.end(), more.begin(), more.end());
  };
  add({{"a", -18}, {"b", -18}, {"dtype", -5}, {"transposes", -10}, {"strategy", -20}});
  add(predictions(record));
  add({{"gain", 6}, {"headroom", 8}, {has_field(record, "uncovered") ? "uncovered" : "set", -1}});
  return columns;
}

Columns columns_of(const Record& record) {
  if (has_field(record, "times") || has_field(record, "predicted_kernel_us")) {
    return timed_columns(record);
  }
  if (has_field(record, "calls")) {
    return {{"line", 6},       {"total_us", 12},    {"calls", 6},        {"a", -18},
            {"b", -18},        {"dtype", -5},       {"trans_a", 7},      {"trans_b", 7},
            {"strategy", -20}, {"block_dim", 9},    {"cores", 5},        {"core_use", 8},
            {"bound", -7},     {"transposes", -10}, {"alternatives", -1}};
  }
  if (has_field(record, "tiling_key")) {
    return {{"name", -16},     {"chip", -8},       {"a", -18},   {"b", -18},    {"dtype", -5},
            {"strategy", -20}, {"tiling_key", 10}, {"cores", 5}, {"base_m", 6}, {"base_n", 6},
            {"base_k", 6},     {"core_use", 8},    {"bound", -7}};
  }
  return {{"name", -16},     {"a", -15},      {"b", -15},     {"dtype", -5},
          {"strategy", -20}, {"kernel", -11}, {"threads", 7}, {"time_us", 8},
          {"gflops", 9},     {"gb_per_s", 9}, {"check", -6}};
}

std::string cell(const Field& field) {
  const auto* number = std::get_if<double>(&field.value);
  const std::string& name = field.name;
  if (number == nullptr || name == "time_us") return printable(value_of(field));
  if (name == "core_use") return fmt::format("{:.0f}%", 100 * *number);
  if (name == "gain" || name == "headroom") return fmt::format("{:.2f}x", *number);
  if (name.ends_with("_error")) return fmt::format("{:+.1f}%", 100 * *number);
  return name.ends_with("_us") ? fmt::format("{:.3f}", *number) : value_of(field);
}

/// A line to go under the predicted times, with another field of each time's comparison.
Record comparison_line(const Record& record, const char* label,
                       std::string ComparisonFields::*field) {
  Record line{{"times", label}};
  for (const std::string_view time : profiler::kTimes) {
    const ComparisonFields fields(time, is_tuned(record));
    line.push_back({fmt::format("{}_us", time), cell(*find_field(record, fields.*field))});
  }
  return line;
}

/// The first of `lines` decides the columns. The others keep in step if one of its cells is wide.
std::string aligned(const Columns& columns, const std::vector<Record>& lines) {
  std::vector<std::string> texts(lines.size());
  for (const Column& column : columns) {
    const Field* first = find_field(lines.front(), column.name);
    if (first == nullptr) continue;
    const std::size_t width =
        std::max<std::size_t>(std::abs(column.width), lines.size() > 1 ? cell(*first).size() : 0);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const Field* field = find_field(lines[i], column.name);
      const std::string text = field ? cell(*field) : "";
      texts[i] += column.width < 0 ? fmt::format("{:<{}}  ", text, width)
                                   : fmt::format("{:>{}}  ", text, width);
    }
  }
  std::string all;
  for (std::string& text : texts) all += text.erase(text.find_last_not_of(' ') + 1) + '\n';
  return all;
}

}  // namespace

std::string render_columns_header(const Record& record) {
  Record titles;
  for (const Field& field : record) titles.push_back({field.name, field.name});
  return aligned(columns_of(record), {titles});
}

std::string render_columns_row(const Record& record) {
  std::vector<Record> lines{record};
  if (is_compared(record)) {
    if (is_tuned(record)) {
      lines.push_back(comparison_line(record, "untuned", &ComparisonFields::predicted));
      lines.back().push_back({"strategy", find_field(record, "untuned_strategy")->value});
    }
    lines.push_back(comparison_line(record, "measured", &ComparisonFields::measured));
    lines.push_back(comparison_line(record, "error", &ComparisonFields::error));
  }
  return aligned(columns_of(record), lines);
}

}  // namespace batchmm::cli
