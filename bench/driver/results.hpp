// The race's times, and the figures that follow from them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "driver/roster.hpp"
#include "protocol.hpp"

namespace batchmm::bench {

struct Result {
  Entry entry;
  std::vector<Timing> timings;  ///< In the roster's order.
};

/// A time for each case: one contender's, or the fastest or slowest of several.
struct Series {
  std::string name;
  std::vector<std::size_t> contenders;  ///< Places in the roster.
  bool slowest = false;

  /// Empty if no contender has a time that counts.
  [[nodiscard]] std::optional<double> seconds(const Result& result) const;
};

/// One series' time over another's.
struct Ratio {
  std::string name;
  Series top;
  Series bottom;
  bool percent = false;

  [[nodiscard]] std::optional<double> of(const Result& result) const;
};

/// Which ratios a roster gives.
struct Comparison {
  explicit Comparison(const std::vector<Contender>& roster);

  /// What the others are held against: the first batchmm contender, or else the limit.
  std::optional<Series> baseline;
  /// The place of that batchmm contender.
  std::optional<std::size_t> batchmm;
  std::vector<Ratio> ratios;
};

/// Empty for no values.

}  // namespace batchmm::bench
