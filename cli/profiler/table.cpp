#include "profiler/table.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "cases/text.hpp"
#include "profiler/notation.hpp"

namespace batchmm::profiler {
namespace {

using cases::about;
using cases::Column;
using cases::CsvRow;
using cases::Header;
using cases::reject;

enum Input : std::size_t { kA, kB, kBias };

/// torch_npu's title comes first, then msprof's.
struct Columns {
  const Header& header;
  Column name = header.column({"Name", "Op Name"});
  Column type = header.column({"Type", "OP Type"});
  TimeColumns times = TimeColumns::of_profiler(header);
  Column block_dim = header.column({"Block Dim", "Block Num"});
  Column hf32 = header.column({"HF32 Eligible"});
  Column shapes = header.column({"Input Shapes"});
  Column dtypes = header.column({"Input Data Types"});
  Column formats = header.column({"Input Formats"});
  Column output_shapes = header.column({"Output Shapes"});
  Column output_dtypes = header.column({"Output Data Types"});
};

/// The value for one tensor of the column's list, or the cell's only value; empty if it is unknown.
template <class Parse>
auto optional_item(const Column& column, const CsvRow& row, std::size_t index, Parse parse) {
  const std::string_view text = TensorList(column.cell(row))[index];
  return about(column.label(),
               [&] { return text.empty() ? std::nullopt : std::optional(parse(text)); });
}

template <class Parse>
auto item(const Column& column, const CsvRow& row, Input input, Parse parse) {
  const auto value = optional_item(column, row, input, parse);
  if (!value) reject("{}: it gives nothing for {}", column.label(), input == kA ? "A" : "B");
  return *value;
}

Call parse_call(const Columns& columns, const CsvRow& row, const cases::Case& defaults) {
  Call call;
  call.stored_a = item(columns.shapes, row, kA, parse_stored_shape);
  call.stored_b = item(columns.shapes, row, kB, parse_stored_shape);
  call.output = optional_item(columns.output_shapes, row, 0, parse_stored_shape);
  call.dtype = item(columns.dtypes, row, kA, parse_data_type);
  if (const DType b = item(columns.dtypes, row, kB, parse_data_type); b != call.dtype) {
    reject("{}: A is {} but B is {}", columns.dtypes.label(), name(call.dtype), name(b));
  }
  call.out_dtype = optional_item(columns.output_dtypes, row, 0, parse_data_type)
                       .value_or(defaults.out_dtype.value_or(call.dtype));
  if (const auto shape = optional_item(columns.shapes, row, kBias, parse_stored_shape)) {
    const auto dtype = optional_item(columns.dtypes, row, kBias, parse_data_type);
    call.bias.emplace(dtype.value_or(call.dtype), *shape);
  }
  if (optional_item(columns.formats, row, kA, is_fractal_nz).value_or(false)) {
    reject("{}: only B may be in FRACTAL_NZ", columns.formats.label());
  }
  call.b_nz = optional_item(columns.formats, row, kB, is_fractal_nz).value_or(false);
  call.hf32 = optional_item(columns.hf32, row, 0, cases::parse_flag).value_or(defaults.ascend.hf32);
  return call;
}

class Tally {
 public:
  Tally(const Header& header, const cases::Case& defaults) : columns_{header}, defaults_(defaults) {
    for (const Column* needed : {&columns_.shapes, &columns_.dtypes}) {
      if (needed->exists()) continue;
      reject("this profiler's table has no {}; profile again with shapes recorded",
             needed->label());
    }
  }

  void add(const CsvRow& row) {
    columns_.header.require_fit(row);
    const std::string_view type = cases::trimmed(columns_.type.cell(row));
    if (type.empty()) reject("{}: the operator is missing", columns_.type.label());
    if (cases::normalized(type) == "batchmatmulv3") return add_call(row);
    ++table_.skipped[std::string(type)];
  }

  Table finish() && {
    std::ranges::stable_sort(table_.groups, std::greater(),
                             [](const Group& group) { return group.duration().us; });
    return std::move(table_);
  }

 private:
  void add_call(const CsvRow& row) {
    const auto count = [&](std::string_view text) {
      const double number = columns_.header.parse_number(text);
      if (number < 0 || number != std::floor(number) || number > INT32_MAX) {
        reject("{} is not a number of cores", cases::excerpt(text));
      }
      return static_cast<std::int64_t>(number);
    };
    const Times times = columns_.times.read(row);
    const std::optional<std::int64_t> block_dim = optional_item(columns_.block_dim, row, 0, count);

    Group& group = group_of(row);
    ++group.calls;
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (times[i]) ++group.totals[i].calls;
      group.totals[i].us += times[i].value_or(0);
    }
    if (block_dim) group.block_dims.insert(*block_dim);
  }

  Group& group_of(const CsvRow& row) {
    const Call call = parse_call(columns_, row, defaults_);
    std::string identity = identity_of(call);
    if (const auto known = positions_.find(identity); known != positions_.end()) {
      return table_.groups[known->second];
    }
    Group group;
    group.line = row.line;
    group.name = cases::trimmed(columns_.name.cell(row));
    group.call = call;
    group.readings = readings_of(call, defaults_);
    positions_.emplace(std::move(identity), table_.groups.size());
    return table_.groups.emplace_back(std::move(group));
  }

  const Columns columns_;
  const cases::Case& defaults_;
  Table table_;
  std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace

Times Group::means() const {
  Times times;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (totals[i].calls > 0) times[i] = totals[i].us / static_cast<double>(totals[i].calls);
  }
  return times;
}

bool names_operators(const Header& header) {
  const Columns columns{header};
  return columns.type.exists() && (columns.times.has_kernel() || columns.shapes.exists());
}

Table read_table(cases::Sheet sheet, const cases::Case& defaults, const BadRowHandler& bad_row) {
  Tally tally(sheet.header, defaults);
  for (CsvRow row; sheet.next(row);) {
    try {
      tally.add(row);
    } catch (const Error& error) {
      bad_row(row.line, error.what());
    }
  }
  return std::move(tally).finish();
}

}  // namespace batchmm::profiler
