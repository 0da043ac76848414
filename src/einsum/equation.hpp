// An equation in NumPy's notation, with a label for each axis of its two operands and its output.
#pragma once

#include <array>
#include <string_view>

#include "batchmm/view.hpp"

namespace batchmm::einsum_lowering {

/// A letter's code, or for an axis under "...", its distance from the last such axis, counted from
/// 0.
using Label = int;
inline constexpr int kLabelCount = 128;
using Labels = SmallVector<Label, kMaxRank>;

struct Equation {
  /// Throws Error unless `text` is an equation for two operands of these shapes.
  Equation(std::string_view text, const Dims& a, const Dims& b);

  [[nodiscard]] Dims output_shape() const;

  Labels a, b, output;
  std::array<std::int64_t, kLabelCount> extent;  ///< After broadcasting; -1 for a label not in use.
};

}  // namespace batchmm::einsum_lowering
