// 3,000 plans that CANN's own planner gave.
#include <gtest/gtest.h>

#include <cstdlib>

#include "support/on_model.hpp"
#include "support/table.hpp"

namespace batchmm::test {
namespace {

TEST(AscendPlans, MatchCannInEveryCell) {
  const std::vector<Row> rows = read_table("ascend-plans.csv");
  EXPECT_EQ(rows.size(), 3000);
  for (const Row& row : rows) {
    SCOPED_TRACE(row.at("a") + " @ " + row.at("b"));
    const Record record = case_of(row).plan().record();
    for (const auto& [column, cell] : row) ASSERT_EQ(text_of(record, column), cell) << column;
    ASSERT_EQ(text_of(decode_tiling_key(std::stoll(row.at("tiling_key"))), "strategy"),
              row.at("strategy"));
  }
}

constexpr int kShards = 8;
using AscendPlansRun = testing::TestWithParam<int>;
INSTANTIATE_TEST_SUITE_P(, AscendPlansRun, testing::Range(0, kShards));

// BATCHMM_TEST_ELEMENTS raises the limit on a row's size.
TEST_P(AscendPlansRun, ExactlyOnTheModel) {
  const char* limit = std::getenv("BATCHMM_TEST_ELEMENTS");
  const std::int64_t most_elements = limit ? std::stoll(limit) : 6'000'000;
  const std::vector<Row> rows = read_table("ascend-plans.csv");
  Random random(GetParam());
  int run = 0;
  for (std::size_t index = GetParam(); index < rows.size(); index += kShards) {
    case_of(rows[index])
        .apply([&](const Layout& a, const Layout& b, const Layout& c, const Options& options) {
          if (a.size() + b.size() + c.size() > most_elements ||
              c.size() * a.shape.from_end(1) > 100 * most_elements)
            return;
          EXPECT_TRUE(runs_exactly(a, b, c, options, random));
          ++run;
        });
  }
  EXPECT_GT(run, 150);
  RecordProperty("rows", run);
}

}  // namespace
}  // namespace batchmm::test
