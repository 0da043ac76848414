#include "profiler/times.hpp"

#include <algorithm>
#include <span>

#include "cases/text.hpp"
#include "profiler/notation.hpp"

namespace batchmm::profiler {

TimeColumns TimeColumns::of_profiler(const cases::Header& header) {
  TimeColumns times(header);
  times.columns_.push_back(header.column({"Duration(us)", "Task Duration(us)"}));
  for (const std::string_view pipe : std::span(kTimes).subspan(1)) {
    times.columns_.push_back(header.column({fmt::format("aic_{}_time(us)", pipe)}));
  }
  return times;
}

TimeColumns TimeColumns::of_shapes(const cases::Header& header) {
  TimeColumns times(header);
  for (const std::string_view time : kTimes) {
    times.columns_.push_back(header.column({fmt::format("measured_{}_us", time)}));
  }
  return times;
}

bool TimeColumns::any() const { return std::ranges::any_of(columns_, &cases::Column::exists); }

Times TimeColumns::read(const cases::CsvRow& row) const {
  const auto parse = [&](std::string_view text) -> std::optional<double> {
    if (!is_known(text)) return std::nullopt;
    const double us = header_.parse_number(text);
    if (us < 0) cases::reject("{} is negative", cases::excerpt(text));
    return us;
  };
  Times times;
  for (std::size_t i = 0; i < times.size(); ++i) columns_[i].read(row, times[i], parse);
  return times;
}

}  // namespace batchmm::profiler
