// The tables in tests/data, none of which quotes a cell.
#pragma once

#include <fstream>
#include <map>
#include <sstream>
#include <vector>

#include "support/ascend.hpp"

namespace batchmm::test {

using Row = std::map<std::string, std::string>;

inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text + separator);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

inline std::vector<Row> read_table(const std::string& name) {
  std::ifstream table(TEST_DATA "/" + name);
  std::string line;
  std::getline(table, line);
  const std::vector<std::string> columns = split(line, ',');
  std::vector<Row> rows;
  while (std::getline(table, line)) {
    const std::vector<std::string> cells = split(line, ',');
    if (cells.size() != columns.size()) throw std::runtime_error("a ragged row: " + line);
    Row& row = rows.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) row[columns[i]] = cells[i];
  }
  return rows;
}

/// It refers to the row.
inline AscendCase case_of(const Row& row) {
  const auto shape = [&](const char* column) {
    Dims extents;
    for (const std::string& extent : split(row.at(column), 'x'))
      extents.push_back(std::stoll(extent));
    return extents;
  };
  const auto is_on = [&](const char* column) {
    return row.contains(column) && row.at(column) == "1";
  };
  return {.a = shape("a"),
          .b = shape("b"),
          .dtype = parse_dtype(row.at("dtype")),
          .trans_a = is_on("trans_a"),
          .trans_b = is_on("trans_b"),
          .bias = is_on("bias"),
          .options = {.target = row.at("chip"),
                      .ascend = {.hf32 = is_on("hf32"), .b_nz = is_on("b_nz")}}};
}

}  // namespace batchmm::test
