#include <array>

#include "cpu/plan.hpp"
#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

// From those that change the computation most to those that change it least.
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

}  // namespace

Plan::Plan(const Problem& problem, const Machine& machine, std::optional<Strategy> forced)
    : machine(machine),
      format(machine.isa, problem.arithmetic.dtype[kA]),
      product(problem, format.lanes),
      tiling(
          walk<Context, Tiling>(kPriorityTable, Context(product, machine, format), forced, choice)),
      buffers(product, format, tiling) {}

}  // namespace batchmm::cpu
