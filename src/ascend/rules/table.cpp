#include <array>
#include <utility>

#include "ascend/plan.hpp"
#include "ascend/rules/retile.hpp"
#include "ascend/rules/rules.hpp"

namespace batchmm::ascend {
namespace {

constexpr std::array kPriorityTable{&kKZero,
                                    &kToMul,
                                    &kStreamK,
                                    &kMergeBatch,
                                    &kIterBatchBroadcast,
                                    &kIterBatchBasic,
                                    &kIterBatch,
                                    &kAFullLoad,
                                    &kBFullLoad,
                                    &kAswBasic,
                                    &kBase};
constexpr std::array kReservedTable{&kIterBatchBasic, &kAFullLoad, &kBFullLoad, &kAswBasic, &kBase};

// CANN asks for this much whatever the strategy.
constexpr std::int64_t kSystemWorkspaceBytes = 20 << 20;

std::span<const AscendRule* const> table_for(const Context& context) {
  // None of the reserved platform's five can plan K = 0: CANN divides by zero there.
  if (context.chip.is_reserved() && context.op.k > 0) return kReservedTable;
  return kPriorityTable;
}

}  // namespace

Plan::Plan(const Problem& problem, const AscendOptions& options, Chip described,
           std::optional<Strategy> forced, const Overrides& overrides)
    : chip(std::move(described)),
      operation(problem, options, chip, overrides.fold_batch == 1),
      overrides(overrides) {
  const Context context{operation, chip};
  tiling = walk(table_for(context), context, forced, choice);
  if (overrides.cores) {
    // The strategy stays, and tiles for a chip of that many cores.
    const std::int64_t most = uses_cube() ? chip.cube_cores : chip.vector_cores;
    if (*overrides.cores > most) fail("cores is ", *overrides.cores, ", but the chip has ", most);
    Chip smaller = chip;
    if (uses_cube()) smaller.cube_cores = *overrides.cores;
    if (!uses_cube() || chip.has_vector_pairs())
      smaller.vector_cores = *overrides.cores * (uses_cube() ? 2 : 1);
    Choice same;
    tiling = walk(table_for(context), Context{operation, smaller}, choice.strategy, same);
  }
  tiling.workspace = kSystemWorkspaceBytes + tiling.workspace.value_or(0);
  if (!overrides.empty()) retile(*this);
}

}  // namespace batchmm::ascend
