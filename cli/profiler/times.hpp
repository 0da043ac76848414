// The times that the profiler measures, and the columns of a table that hold them.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "cases/sheet.hpp"

namespace batchmm::profiler {

/// The whole kernel's, then each pipe's. A profile's record has a field NAME_us for each.
inline constexpr std::array<std::string_view, 6> kTimes{"kernel", "mac",  "scalar",
                                                        "mte1",   "mte2", "fixpipe"};

/// In microseconds, in that order. One that was not measured is empty.
using Times = std::array<std::optional<double>, kTimes.size()>;

/// Refers to its header.
class TimeColumns {
 public:
  /// Duration(us), aic_mac_time(us) and so on.
  static TimeColumns of_profiler(const cases::Header& header);
  /// measured_kernel_us, measured_mac_us and so on.
  static TimeColumns of_shapes(const cases::Header& header);

  [[nodiscard]] bool has_kernel() const { return columns_.front().exists(); }
  [[nodiscard]] bool any() const;
  /// Throws Error, naming the column, for a cell that is neither a time, blank nor N/A.
  [[nodiscard]] Times read(const cases::CsvRow& row) const;

 private:
  explicit TimeColumns(const cases::Header& header) : header_(header) {}

  const cases::Header& header_;
  std::vector<cases::Column> columns_;
};

}  // namespace batchmm::profiler
