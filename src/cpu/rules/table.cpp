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
constexpr std::array kIntegerTable{&kIntegers};
constexpr std::array kPrepackedTable{&kPrepacked};

std::span<const CpuRule* const> table_for(DType dtype, bool b_in_strips) {
  if (b_in_strips) return kPrepackedTable;
  if (is_integer(dtype)) return kIntegerTable;
  return kPriorityTable;
}

}  // namespace

Plan::Plan(const Problem& problem, const Machine& machine, std::optional<Strategy> forced,
           bool b_in_strips)
    : machine(machine),
      format(machine.isa, problem.arithmetic.dtype[kA]),
      product(problem, format.lanes, b_in_strips),
      tiling(walk<Context, Tiling>(table_for(product.dtype(), b_in_strips),
                                   Context(product, machine, format), forced, choice)),
      buffers(product, format, tiling) {}

}  // namespace batchmm::cpu
