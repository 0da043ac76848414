#include "problem/canonical.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace batchmm {
namespace {

constexpr Axis kUnitAxis{1, {}};

// Makes `inner` run through `outer` as well, if one stride can do so for every operand.
bool absorb_outer(Axis& inner, const Axis& outer) {
  if (inner.extent == 1) {
    inner = outer;
    return true;
  }
  for (int operand = 0; operand < kOperandCount && outer.extent != 1; ++operand) {
    if (outer.stride[operand] != inner.stride[operand] * inner.extent) return false;
  }
  inner.extent *= outer.extent;
  return true;
}

void merge_adjacent(Axes& axes) {
  for (int i = axes.size() - 1; i > 0; --i) {
    if (absorb_outer(axes[i], axes[i - 1])) axes.erase(i - 1);
  }
}

// The order of an output's elements is free, so the batch axis may lie outside or inside `matrix`.
bool fold_into(Axis& matrix, Axis batch) {
  if (absorb_outer(matrix, batch)) return true;
  if (!absorb_outer(batch, matrix)) return false;
  matrix = batch;
  return true;
}

}  // namespace

Canonical::Canonical(const Problem& problem, bool keeps_b)
    : arithmetic(problem.arithmetic), m(problem.m), n(problem.n) {
  for (const BatchLevel& level : problem.batch) {
    if (level.axis.extent != 1) (level.summed ? k : batch).push_back(level.axis);
  }
  k.push_back(problem.k);
  merge_adjacent(k);
  std::sort(batch.begin(), batch.end(), [](const Axis& left, const Axis& right) {
    return std::abs(left.stride[kC]) > std::abs(right.stride[kC]);
  });
  merge_adjacent(batch);
  fold_batch(keeps_b);
  if (batch.empty()) batch.push_back(kUnitAxis);
  for (const Axis& axis : batch) batches *= axis.extent;
  for (const Axis& axis : k) depth *= axis.extent;
  // Vectors run along N, so N should be the axis on which C is contiguous, and not a single column.
  const bool by_columns = n.extent == 1 || (m.stride[kC] == 1 && n.stride[kC] != 1);
  if (!keeps_b && m.extent > 1 && by_columns) {
    swap_operands();
  } else {
    move_sharing_inward();
  }
}

// A batch axis along which B stays the same is more rows of A; likewise for columns of B.
void Canonical::fold_batch(bool keeps_b) {
  for (int i = batch.size() - 1; i >= 0; --i) {
    const Axis& axis = batch[i];
    if ((axis.stride[kB] == 0 && fold_into(m, axis)) ||
        (axis.stride[kA] == 0 && !keeps_b && fold_into(n, axis))) {
      batch.erase(i);
    }
  }
}

void Canonical::swap_operands() {
  const auto swap_strides = [](Axis& axis) { std::swap(axis.stride[kA], axis.stride[kB]); };
  std::swap(m, n);
  swap_strides(m);
  swap_strides(n);
  std::for_each(batch.begin(), batch.end(), swap_strides);
  std::for_each(k.begin(), k.end(), swap_strides);
  swapped = !swapped;
  move_sharing_inward();
}

// Consecutive batches that share a matrix find it in cache. That is worth leaving memory order for
// once the matrix is a page or so; B comes first because it is the one that gets packed.
void Canonical::move_sharing_inward() {
  constexpr std::int64_t kLeastSharedElements = 1024;
  for (const Operand operand : {kB, kA}) {
    if (free_axis(operand).extent * depth < kLeastSharedElements) continue;
    for (Axis* axis = batch.end(); axis != batch.begin();) {
      if ((--axis)->stride[operand] != 0) continue;
      std::rotate(axis, axis + 1, batch.end());
      return;
    }
  }
}

}  // namespace batchmm
