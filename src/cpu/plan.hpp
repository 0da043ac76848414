#pragma once

#include <optional>

#include "cpu/buffers.hpp"
#include "cpu/machine.hpp"
#include "cpu/tiling.hpp"
#include "plan/walk.hpp"
#include "problem/canonical.hpp"

namespace batchmm::cpu {

/// A pure function of its arguments, so it can be made for any machine on any other.
struct Plan {
  /// Throws Error if a forced strategy cannot do the problem. With `b_in_strips`, B is a
  /// PackedOperand's view; then no strategy may be forced, and no batch summed.
  Plan(const Problem& problem, const Machine& machine, std::optional<Strategy> forced,
       bool b_in_strips = false);

  Machine machine;
  WordFormat format;
  Canonical product;
  Choice choice;
  Tiling tiling;
  Buffers buffers;
};

}  // namespace batchmm::cpu
