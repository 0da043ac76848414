#pragma once

#include <cstddef>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "driver/results.hpp"

namespace batchmm::bench {

/// Prints the race as it goes.
class Report {
 public:
  /// `entries` are those that will be raced; they set the width of the first column.
  Report(const std::vector<Contender>& roster, const std::vector<Entry>& entries);

  /// `greetings` are in the roster's order.
  void print_header(int threads, const std::vector<Greeting>& greetings) const;
  void print_row(const Result& result) const;
  void print_summary(const std::vector<Result>& results) const;

 private:
  using Filter = std::function<bool(const cases::Case&)>;

  [[nodiscard]] std::string ratio_titles() const;
  void print_means(const std::string& title, const std::vector<Result>& results,
                   const Filter& filter) const;
  void print_f16_cost(const std::vector<Result>& results) const;

  std::vector<Contender> roster_;
  Comparison comparison_;
  std::size_t label_width_ = 0;
};

/// A row for each case: times in microseconds, each contender's fastest way, and the ratios.
void write_csv(std::ostream& out, const std::vector<Contender>& roster,
               const std::vector<Result>& results);

/// "family name dtype"
std::string label_of(const cases::Case& problem);

}  // namespace batchmm::bench
