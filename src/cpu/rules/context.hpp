// A product on a machine, with the figures and choices that several rules share.
#pragma once

#include <cstdint>

#include "cpu/machine.hpp"
#include "cpu/tiling.hpp"
#include "plan/reason.hpp"

namespace batchmm::cpu {

struct Context {
  Context(const Canonical& product, const Machine& machine, const WordFormat& format);

  [[nodiscard]] const Storage& storage(Operand operand) const { return operand == kA ? a : b; }
  /// One matrix of A or B as words, for all of K.
  [[nodiscard]] std::int64_t word_bytes(Operand operand) const;
  /// One line of A or B as words, for one summation block.
  [[nodiscard]] std::int64_t chunk_line_bytes() const;

  /// The most that may stay in L2 while other data streams past: half of it.
  [[nodiscard]] std::int64_t resident_budget() const;
  /// For one streaming block: a quarter of L2, so that it, its successor and the resident data fit.
  [[nodiscard]] std::int64_t block_budget() const;

  /// Whether tiles read A well where it lies.
  [[nodiscard]] bool reads_a_in_place() const;
  /// The most of B that tiles re-read well where it lies, and whether this B is such a one.
  [[nodiscard]] std::int64_t in_place_budget() const;
  [[nodiscard]] bool reads_b_in_place() const;
  /// The feed that reads each element of B once from where it lies.
  [[nodiscard]] Feed streaming_feed() const;
  /// The most rows that one pass of that feed serves.
  [[nodiscard]] std::int64_t streaming_rows() const;

  /// Whether dot products in lanes apply: a narrow output, and both operands contiguous along K.
  [[nodiscard]] bool has_lane_dots() const;

  /// An objection if a forced strategy would keep more of an operand than the scratch holds.
  [[nodiscard]] Objection too_big_to_keep(Operand operand) const;

  const Canonical& product;
  const Machine& machine;
  const WordFormat& format;
  std::int64_t batches, m, n;  ///< At least 1, so that empty products need no rules of their own.
  std::int64_t k;
  Storage a, b;
  std::int64_t threads;  ///< As many as the work repays.
};

}  // namespace batchmm::cpu
