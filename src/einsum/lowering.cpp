#include "einsum/lowering.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "problem/fail.hpp"
#include "problem/problem.hpp"

namespace batchmm::einsum_lowering {
namespace {

// One loop of the equation. An operand lacks it if it has no such axis, or one of extent 1.
struct Index {
  std::int64_t extent = 1;
  std::array<std::int64_t, 3> stride{};
  std::array<bool, 3> present{};
};
// Every axis of A and B may have a label of its own.
using Indices = SmallVector<Index, 2 * kMaxRank>;

Index index_of(Label label, const Equation& equation, const std::array<const Layout*, 3>& layouts) {
  Index index{.extent = equation.extent[label]};
  const std::array labels{&equation.a, &equation.b, &equation.output};
  for (const Operand operand : {kA, kB, kC}) {
    for (int axis = 0; axis < labels[operand]->size(); ++axis) {
      if ((*labels[operand])[axis] != label || layouts[operand]->shape[axis] == 1) continue;
      index.present[operand] = true;
      // The strides of a tensor without elements are unchecked, and unused.
      if (std::ranges::count(layouts[operand]->shape, 0) == 0)
        index.stride[operand] += layouts[operand]->strides[axis];
    }
  }
  return index;
}

// Neighbours that one stride can walk become one index, which changes no order.
void append(Indices& indices, const Index& inner) {
  if (inner.extent == 1) return;
  const auto continues = [&](Operand operand) {
    return indices.from_end(1).stride[operand] == inner.stride[operand] * inner.extent;
  };
  std::int64_t extent = 0;
  if (indices.empty() || indices.from_end(1).present != inner.present ||
      !std::ranges::all_of(std::array{kA, kB, kC}, continues) ||
      __builtin_mul_overflow(indices.from_end(1).extent, inner.extent, &extent)) {
    return indices.push_back(inner);
  }
  indices.from_end(1) = {extent, inner.stride, inner.present};
}

// Removes the best index for M (of A) or N (of B): the longest that the other operand lacks, unless
// one along which C is contiguous can fill a vector.
Index take_free_index(Indices& kept, Operand own) {
  constexpr std::int64_t kVectorLength = 16;
  const auto merit = [&](const Index& index) {
    return std::tuple(!index.present[own == kA ? kB : kA],
                      index.stride[kC] == 1 && index.extent >= kVectorLength, index.extent);
  };
  const Index* best = std::ranges::max_element(kept, {}, merit);
  if (best == kept.end() || !std::get<0>(merit(*best))) return {};
  const Index taken = *best;
  kept.erase(static_cast<int>(best - kept.begin()));
  return taken;
}

}  // namespace

Product lower(std::string_view text, const Layout& a, const Layout& b, const Layout& c) {
  const std::array layouts{&a, &b, &c};
  for (const Operand operand : {kA, kB, kC})
    static_cast<void>(layouts[operand]->footprint(kOperandNames[operand]));
  const Equation equation(text, a.shape, b.shape);
  if (c.shape != equation.output_shape()) {
    fail("C is ", to_string(c.shape), ", but einsum '", text, "' gives ",
         to_string(equation.output_shape()));
  }

  Indices kept;
  for (const Label label : equation.output) append(kept, index_of(label, equation, layouts));
  // The order of the sum follows from the equation and the shapes alone, so strides change no bit:
  // first the indices of one operand, then those of both, each as they appear.
  Indices summed;
  for (const bool shared : {false, true}) {
    std::array<bool, kLabelCount> seen{};
    for (const Label label : equation.output) seen[label] = true;
    for (const Labels* labels : {&equation.a, &equation.b}) {
      for (const Label label : *labels) {
        if (std::exchange(seen[label], true)) continue;
        const Index index = index_of(label, equation, layouts);
        if ((index.present[kA] && index.present[kB]) == shared) append(summed, index);
      }
    }
  }
  const Index k = summed.empty() ? Index{} : summed.from_end(1);
  if (!summed.empty()) summed.erase(summed.size() - 1);
  const Index n = take_free_index(kept, kB);
  const Index m = take_free_index(kept, kA);
  if (kept.size() + summed.size() + 2 > kMaxRank)
    fail("einsum '", text, "' needs more than ", kMaxRank, " axes");

  const auto layout = [&](Operand operand, const Index& rows, const Index& columns) {
    Layout result(layouts[operand]->dtype, {}, {});
    const auto add = [&](const Index& index, bool whole) {
      result.shape.push_back(whole ? index.extent : 1);
      result.strides.push_back(index.stride[operand]);
    };
    for (const Indices* batch : {&kept, &summed}) {
      for (const Index& index : *batch) add(index, index.present[operand]);
    }
    add(rows, true);
    add(columns, true);
    return result;
  };
  return {layout(kA, m, k), layout(kB, k, n), layout(kC, m, n)};
}

}  // namespace batchmm::einsum_lowering
