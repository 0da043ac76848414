#include <array>
#include <utility>

#include "ascend/plan.hpp"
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
           std::optional<Strategy> forced)
    : chip(std::move(described)), operation(problem, options, chip) {
  const Context context{operation, chip};
  tiling = walk(table_for(context), context, forced, choice);
  tiling.workspace = kSystemWorkspaceBytes + tiling.workspace.value_or(0);
}

}  // namespace batchmm::ascend
