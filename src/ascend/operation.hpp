// A product as BatchMatMulV3 sees it: checked, on four batch levels, and folded as CANN folds it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "ascend/chips/chip.hpp"
#include "ascend/chips/hardware.hpp"
#include "problem/problem.hpp"

namespace batchmm::ascend {

using Levels = std::array<std::int64_t, kBatchLevels>;  ///< Outermost first.

/// How an operand lies in memory.
enum class Form {
  dense,        ///< Row-major, or its transpose.
  interleaved,  ///< Dense in the order row, batch, column, which some kernels can read.
  strided,      ///< Anything else. The operator is planned for a dense copy.
};

struct Operation {
  /// Throws Error, naming the rule, for a problem that the chip does not accept.
  /// CANN folds A's batches into M only if all of them share B. `folds_inner` also folds the inner
  /// levels that do, as grouped-query attention has them.
  Operation(const Problem& problem, const AscendOptions& options, const Chip& chip,
            bool folds_inner = false);

  [[nodiscard]] bool paired() const { return a_levels == b_levels; }
  /// f32 without HF32, which the cube multiplies 16 times more slowly than f16.
  [[nodiscard]] bool strict() const { return element_bytes == 4 && !options.hf32; }
  /// At least one operand is contiguous along K.
  [[nodiscard]] bool k_inner() const { return !trans_a || trans_b; }
  [[nodiscard]] bool a_is_view() const { return a_form == Form::interleaved; }
  [[nodiscard]] bool b_is_view() const { return b_form == Form::interleaved; }
  /// The reserved platform's fixed-point shift.
  [[nodiscard]] std::int64_t shift() const {
    constexpr std::int64_t kDefaultShift = 42;
    return options.shift != 0 ? options.shift : kDefaultShift;
  }
  /// Elements in so many bytes.
  [[nodiscard]] std::int64_t elements(std::int64_t bytes) const { return bytes / element_bytes; }
  /// An extent, padded to whole aligned units of a buffer.
  [[nodiscard]] std::int64_t aligned(std::int64_t extent) const {
    return round_up(extent, elements(kBlockBytes));
  }
  /// The output's batches on the levels after `level`.
  [[nodiscard]] std::int64_t batches_inside(int level) const;
  /// Where A and B differ only on `level`: the batches over which both advance evenly.
  [[nodiscard]] std::int64_t run_length(int level) const {
    const std::int64_t inner = batches_inside(level);
    return inner > 1 ? inner : std::max(a_levels[level], b_levels[level]);
  }
  /// The batches on those inner levels that are not yet folded; 1 if A is transposed.
  [[nodiscard]] std::int64_t foldable_batches() const;
  /// An interleaved A has its batches inside its rows, so they cannot be read as one matrix.
  [[nodiscard]] bool copies_a() const {
    return a_form == Form::strided || (a_is_view() && folded_batches > 1);
  }

  /// For K = 1: a column of `rows`, B's row and their product, as they lie in UB.
  [[nodiscard]] std::int64_t outer_product_bytes(std::int64_t rows) const {
    return (rows + aligned(n) + rows * aligned(n)) * element_bytes;
  }
  /// The same for A's column, which is padded only where several rows share a register.
  [[nodiscard]] std::int64_t outer_product_bytes() const {
    return outer_product_bytes(n * element_bytes <= kBlockBytes ? aligned(m) : m);
  }

  // One batch, padded for the cube.
  [[nodiscard]] std::int64_t a_bytes() const { return padded(m) * padded(k) * element_bytes; }
  [[nodiscard]] std::int64_t b_bytes() const { return padded(k) * padded(n) * element_bytes; }
  [[nodiscard]] std::int64_t sum_bytes() const { return padded(m) * padded(n) * kSumBytes; }
  [[nodiscard]] std::int64_t bias_bytes() const {
    return has_bias ? padded(n) * bias_element_bytes : 0;
  }
  [[nodiscard]] std::int64_t input_bytes() const { return a_bytes() + b_bytes() + bias_bytes(); }
  /// A, B and C, whole and unpadded.
  [[nodiscard]] std::int64_t footprint() const {
    return batches * m * n * output_element_bytes +
           (a_batches * m + b_batches * n) * k * element_bytes;
  }

  AscendOptions options;
  std::int64_t m, n, k;
  Levels a_levels{1, 1, 1, 1};
  Levels b_levels{1, 1, 1, 1};
  std::int64_t a_batches = 1;
  std::int64_t b_batches = 1;
  std::int64_t batches = 1;
  std::int64_t folded_batches = 1;  ///< How many of A's became rows.
  bool trans_a, trans_b;
  Form a_form, b_form, c_form;
  /// alpha, beta and a summed batch are beyond the operator. It then gives f32, and a vector kernel
  /// applies them and the bias.
  bool vector_epilogue;
  bool has_bias;
  bool batched_bias = false;
  std::int64_t element_bytes, output_element_bytes, bias_element_bytes;

 private:
  void take_batch_levels(const Problem& problem);
  void check_bias_batch(const Problem& problem);
};

}  // namespace batchmm::ascend
