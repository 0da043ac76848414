// Reads the Ascend profiler's tables: kernel_details.csv and op_summary*.csv.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cases/sheet.hpp"
#include "profile/call.hpp"

namespace batchmm::profile {

/// All repeats of one call.
struct Group {
  int line = 0;  ///< Of the first repeat, as the name is.
  std::string name;
  Call call;
  std::vector<cases::Case> readings;
  std::int64_t calls = 0;
  std::int64_t timed_calls = 0;
  double total_us = 0;
  std::set<std::int64_t> block_dims;
};

struct Profile {
  std::vector<Group> groups;                    ///< The longest total time first.
  std::map<std::string, std::int64_t> skipped;  ///< The rows of each other operator.
};

using BadRowHandler = std::function<void(int line, std::string_view cause)>;

bool names_operators(const cases::Header& header);

/// `defaults` gives what the table does not. Throws Error only for a fault of the whole table.
Profile read_profile(cases::Sheet sheet, const cases::Case& defaults, const BadRowHandler& bad_row);

}  // namespace batchmm::profile
