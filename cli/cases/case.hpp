// One problem given by shapes: a row of a table, or a command line.
#pragma once

#include <optional>
#include <string>

#include "batchmm/batchmm.hpp"

namespace batchmm::cases {

struct Case {
  std::string family;
  std::string name;
  Dims a;  ///< Logical: [batch..., M, K].
  Dims b;  ///< Logical: [batch..., K, N].
  bool trans_a = false;
  bool trans_b = false;
  /// A and B store their last batch axis inside their rows, as attention heads are.
  bool interleaved = false;
  DType dtype = DType::f32;
  std::optional<DType> out_dtype;  ///< `dtype` if absent.
  bool bias = false;
  double alpha = 1;
  double beta = 0;         ///< Any other value asks for an addend like C.
  bool sum_batch = false;  ///< Over all batch axes, so that C is [M, N].
  std::optional<Strategy> strategy;
  Record tiling;     ///< The fields of an Ascend tiling that are set.
  std::string chip;  ///< The target that a table's row names, if it does.
  AscendOptions ascend;
  bool tf32 = false;
};

struct Layouts {
  Layout a;
  Layout b;
  Layout c;  ///< Dense and row-major.
  std::optional<Layout> addend;
  std::optional<Layout> bias;
};

/// Throws Error, naming the operand, if the shapes make no product or a size overflows.
Layouts layouts_of(const Case& problem);

/// The options to plan with. Their addend and bias have a layout but no address, and their tiling,
/// if any is set, is the problem's own.
Options options_of(const Case& problem, const Layouts& layouts);

}  // namespace batchmm::cases
