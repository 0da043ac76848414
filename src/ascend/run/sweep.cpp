#include "ascend/run/sweep.hpp"

#include <algorithm>

namespace batchmm::ascend {
namespace {

// Smaller pieces would cost more in latency than further cores could gain.
constexpr std::int64_t kLeastPieceElements = 1024;

// Removes and returns the longest axis that suits, or else one of extent 1.
template <class Suits>
SweepAxis take_longest(std::vector<SweepAxis>& axes, Suits suits) {
  auto best = axes.end();
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    if (suits(*axis) && (best == axes.end() || axis->extent > best->extent)) best = axis;
  }
  if (best == axes.end()) return {1, {}};
  const SweepAxis taken = *best;
  axes.erase(best);
  return taken;
}

}  // namespace

Sweep make_sweep(std::vector<SweepAxis> axes, const std::vector<SweepOperand>& used,
                 const PieceLimits& limits, const Chip& chip) {
  Sweep sweep{};
  sweep.ub_bytes = chip.ub_bytes;
  std::erase_if(axes, [](const SweepAxis& axis) { return axis.extent == 1; });
  // A transfer can only go forward.
  for (SweepAxis& axis : axes) {
    if (axis.stride[kTarget] > 0) continue;
    for (const SweepOperand operand : used) {
      sweep.origin[operand] += (axis.extent - 1) * axis.stride[operand];
      axis.stride[operand] = -axis.stride[operand];
    }
  }
  std::ranges::sort(axes, std::greater(),
                    [](const SweepAxis& axis) { return axis.stride[kTarget]; });
  for (std::size_t inner = axes.size(); inner-- > 1;) {
    const auto continues = [&](SweepOperand operand) {
      return axes[inner - 1].stride[operand] == axes[inner].extent * axes[inner].stride[operand];
    };
    if (!std::ranges::all_of(used, continues)) continue;
    axes[inner].extent *= axes[inner - 1].extent;
    axes.erase(axes.begin() + static_cast<std::ptrdiff_t>(inner) - 1);
  }

  sweep.columns = take_longest(axes, [&](const SweepAxis& axis) {
                    return std::ranges::all_of(
                        used, [&](SweepOperand operand) { return axis.stride[operand] == 1; });
                  }).extent;
  sweep.rows = take_longest(axes, [&](const SweepAxis& axis) {
    return std::ranges::all_of(used,
                               [&](SweepOperand operand) { return axis.stride[operand] >= 0; });
  });
  std::ranges::copy(axes, sweep.outer.axis);
  sweep.outer.count = static_cast<std::int32_t>(axes.size());

  const std::int64_t all =
      sweep.outer.positions() * sweep.rows.extent * round_up(sweep.columns, limits.granule);
  const std::int64_t piece =
      round_down(std::min({limits.elements, kMaxTransferRowBytes / kSumBytes,
                           std::max(kLeastPieceElements,
                                    round_up(ceil_div(all, chip.vector_cores), kRegisterBytes))}),
                 limits.granule);
  sweep.piece_columns = std::min(sweep.columns, piece);
  sweep.piece_rows = piece / round_up(sweep.piece_columns, limits.granule);
  return sweep;
}

}  // namespace batchmm::ascend
