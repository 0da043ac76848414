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
  /// The steps of K in one summation block; at least 1.
  [[nodiscard]] std::int64_t chunk_depth() const;
  /// One line of A or B as words, for one summation block.
  [[nodiscard]] std::int64_t chunk_line_bytes() const;

  /// The most that may stay in L2 while other data streams past: half of it.
  [[nodiscard]] std::int64_t resident_budget() const;
  /// For one streaming block: a quarter of L2, so that it, its successor and the resident data fit.
  [[nodiscard]] std::int64_t block_budget() const;

  /// The cheapest feeds for operands that are not kept.
  [[nodiscard]] Feed a_feed() const;
  [[nodiscard]] Feed b_feed() const;
  /// The cheapest that does not copy B.
  [[nodiscard]] Feed uncopied_b_feed() const;

  /// The rows of C that one pass over B can serve.
  [[nodiscard]] std::int64_t streaming_rows() const;
  /// Whether the rows of a chunk of B lie close enough together for tiles to read them repeatedly.
  [[nodiscard]] bool b_stays_in_cache() const;

  /// Whether K is one axis, and A and B have no negative stride within a run of matrices.
  [[nodiscard]] bool has_forward_strides() const;
  /// That, and the output is small enough to be summed in lane form.
  [[nodiscard]] bool could_take_lanes() const;
  /// Whether a streaming tile has so few sums that it should take two matrices.
  [[nodiscard]] bool stacking_pays() const;
  /// Whether word tiles gain by sharing their last vector among rows.
  [[nodiscard]] bool folding_pays() const;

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
