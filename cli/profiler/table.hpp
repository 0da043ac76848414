// Reads the Ascend profiler's tables: kernel_details.csv and op_summary*.csv.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cases/sheet.hpp"
#include "profiler/call.hpp"
#include "profiler/times.hpp"

namespace batchmm::profiler {

/// One of the times, over the repeats that have it.
struct Total {
  std::int64_t calls = 0;
  double us = 0;
};

/// All repeats of one call.
struct Group {
  int line = 0;  ///< Of the first repeat, as the name is.
  std::string name;
  Call call;
  std::vector<cases::Case> readings;
  std::int64_t calls = 0;
  std::array<Total, kTimes.size()> totals;
  std::set<std::int64_t> block_dims;

  [[nodiscard]] const Total& duration() const { return totals.front(); }
  [[nodiscard]] Times means() const;
};

struct Table {
  std::vector<Group> groups;                    ///< The longest total time first.
  std::map<std::string, std::int64_t> skipped;  ///< The rows of each other operator.
};

using BadRowHandler = std::function<void(int line, std::string_view cause)>;

bool names_operators(const cases::Header& header);

/// `defaults` gives what the table does not. Throws Error only for a fault of the whole table.
Table read_table(cases::Sheet sheet, const cases::Case& defaults, const BadRowHandler& bad_row);

}  // namespace batchmm::profiler
