#include "comparison.hpp"

#include <fmt/core.h>

#include "cases/fields.hpp"
#include "report.hpp"
#include "units.hpp"

namespace batchmm::cli {

ComparisonFields::ComparisonFields(std::string_view time, bool tuned) {
  const char* plan = tuned ? "untuned_" : "";
  predicted = fmt::format("{}{}_us", plan, time);
  measured = fmt::format("{}measured_{}_us", plan, time);
  error = fmt::format("{}{}_error", plan, time);
}

bool is_tuned(const Record& record) { return cases::has_field(record, "tuned_us"); }

Record compared_profile_record(const Job& job, const Planned& planned,
                               const profiler::Times& measured) {
  const bool tuned = planned.tuning.has_value();
  const Profile given = planned.given.profile();
  Record record = profile_record(job, planned, tuned ? planned.plan().profile() : given);
  const Record predictions = given.record();
  for (std::size_t i = 0; i < measured.size(); ++i) {
    const std::string_view time = profiler::kTimes[i];
    const ComparisonFields fields(time, tuned);
    const double predicted = *cases::number_in(predictions, fmt::format("{}_us", time));
    const double us = rounded_us(measured[i].value_or(0));
    if (tuned) record.push_back({fields.predicted, rounded_us(predicted)});
    record.push_back({fields.measured, measured[i] ? us : cases::Value()});
    record.push_back({fields.error, us > 0 ? rounded(predicted / us - 1) : cases::Value()});
  }
  return record;
}

}  // namespace batchmm::cli
