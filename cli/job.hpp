// A problem with the sources of its operands. Describing one reads no more than .npy headers.
#pragma once

#include <optional>
#include <string>

#include "arguments.hpp"
#include "cases/case.hpp"
#include "npy/reader.hpp"
#include "target.hpp"

namespace batchmm::cli {

struct Source {
  std::string label;              ///< For messages: "A", or "A (a.npy)".
  std::optional<NpyReader> file;  ///< Seeded random data if absent.
};

struct Sources {
  Source a{"A", {}};
  Source b{"B", {}};
  Source addend{"addend", {}};
  Source bias{"bias", {}};
};

struct Job {
  cases::Case problem;
  cases::Layouts layouts;
  Sources sources;
};

/// The problem that A and B on the command line give.
Job job_of(const Arguments& arguments);
/// A problem on random data.
Job job_of(const cases::Case& problem);

Plan plan_of(const Job& job, const Target& target);

/// A job's plan, and the search for a better one if that was asked for.
struct Planned {
  Planned(const Job& job, const Target& target, bool tune);

  /// The plan to show, run or profile.
  [[nodiscard]] const Plan& plan() const { return tuning ? tuning->best() : given; }

  Plan given;
  std::optional<Tuning> tuning;
};

}  // namespace batchmm::cli
