// What the device model predicts for a plan on an Ascend chip. None of it is measured.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "batchmm/export.h"
#include "batchmm/record.hpp"

namespace batchmm {

struct NamedProfile;

/// Made by Plan::profile(). Copies are cheap and share one state, which never changes.
class BATCHMM_API Profile {
 public:
  /// Of all the product's kernels, one after another.
  [[nodiscard]] double kernel_us() const;
  /// Lines of text: each pipe's time, the traffic on each path, L2's hit rate and the bottleneck.
  [[nodiscard]] std::string explain() const;
  /// The same as a flat record, with the same fields for every profile. It repeats none of the
  /// plan's.
  [[nodiscard]] Record record() const;
  /// Every core's timeline, as JSON for Perfetto. A long one is cut short.
  [[nodiscard]] std::string trace() const;
  /// A picture of the busiest core's pipes.
  [[nodiscard]] std::string svg() const;

  /// One table of pipe times, with a row for each profile.
  static std::string table(std::span<const NamedProfile> profiles);
  /// Their pictures one above another, on one time axis.
  static std::string svg(std::span<const NamedProfile> profiles);

 private:
  friend class Plan;
  struct State;
  explicit Profile(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

struct NamedProfile {
  std::string name;
  Profile profile;
};

}  // namespace batchmm
