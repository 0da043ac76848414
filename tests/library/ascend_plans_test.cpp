// Every cell of 3,000 plans that CANN's own planner gave.
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <sstream>

#include "support/ascend.hpp"

namespace batchmm::test {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text + separator);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

Dims shape_of(const std::string& text) {
  Dims shape;
  for (const std::string& extent : split(text, 'x')) shape.push_back(std::stoll(extent));
  return shape;
}

TEST(AscendPlans, MatchCannInEveryCell) {
  std::ifstream table(TEST_DATA "/ascend-plans.csv");
  std::string line;
  std::getline(table, line);
  const std::vector<std::string> columns = split(line, ',');
  int rows = 0;
  while (std::getline(table, line)) {
    const std::vector<std::string> cells = split(line, ',');
    ASSERT_EQ(cells.size(), columns.size());
    std::map<std::string, std::string> row;
    for (std::size_t i = 0; i < cells.size(); ++i) row[columns[i]] = cells[i];
    const AscendCase problem{
        .a = shape_of(row["a"]),
        .b = shape_of(row["b"]),
        .dtype = parse_dtype(row["dtype"]),
        .trans_a = row["trans_a"] == "1",
        .trans_b = row["trans_b"] == "1",
        .bias = row["bias"] == "1",
        .options = {.target = row["chip"],
                    .ascend = {.hf32 = row["hf32"] == "1", .b_nz = row["b_nz"] == "1"}}};
    const Record record = problem.plan().record();
    for (const auto& [column, cell] : row)
      ASSERT_EQ(text_of(record, column), cell) << column << " of " << line;
    ASSERT_EQ(text_of(decode_tiling_key(std::stoll(row["tiling_key"])), "strategy"),
              row["strategy"])
        << line;
    ++rows;
  }
  EXPECT_EQ(rows, 3000);
}

}  // namespace
}  // namespace batchmm::test
