// A product as a list of launches, for the device model or a card to carry out.
#pragma once

#include <array>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "ascend/kernels/params.hpp"

namespace batchmm::ascend {

enum class Kernel {
  tiles,
  tiles_through_ub,
  groups,
  groups_through_ub,
  slices,
  outer_product,
  zeros,
  copy,
  epilogue
};
enum class KernelType { f16, bf16, f32 };

/// One of the product's tensors, or scratch memory between two steps.
struct Buffer {
  std::string name;
  int operand;  ///< As in Operand; kScratch for none.
  /// Its bytes, counted from the element whose indices are all zero.
  std::int64_t begin, end;
  int element_bytes;

  static constexpr int kScratch = -1;
};

/// What a launch can pass to a kernel by value.
template <class... Params>
inline constexpr bool kPlainData =
    ((std::is_trivial_v<Params> && std::is_standard_layout_v<Params>)&&...);
static_assert(kPlainData<CubeParams, OuterProductParams, ZeroParams, Sweep, EpilogueParams>);

struct Step {
  static constexpr int kNoBuffer = -1;
  static constexpr std::size_t kMaxBuffers = 5;

  std::string name;
  Kernel kernel;
  KernelType input, output;
  int blocks;
  /// The kernel's arguments, in its own order, as places in Program::buffers.
  std::vector<int> buffers;
  std::variant<CubeParams, OuterProductParams, ZeroParams, Sweep, EpilogueParams> params;
};

struct Program {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
};

}  // namespace batchmm::ascend
