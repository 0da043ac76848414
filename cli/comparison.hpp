// Measured times beside predicted ones.
#pragma once

#include <string>
#include <string_view>

#include "job.hpp"
#include "profiler/times.hpp"

namespace batchmm::cli {

/// The fields that compare one of profiler::kTimes.
///
/// What was measured is never the tuned plan, so with a tuning they are about the given plan, and
/// their names say so. A table of tuned plans then reads back with no measurements.
struct ComparisonFields {
  ComparisonFields(std::string_view time, bool tuned);

  std::string predicted;
  std::string measured;
  std::string error;  ///< (predicted - measured) / measured.
};

/// Whether the record has a tuning's fields.
bool is_tuned(const Record& record);

/// profile_record(), followed by those fields for every time.
Record compared_profile_record(const Job& job, const Planned& planned,
                               const profiler::Times& measured);

}  // namespace batchmm::cli
