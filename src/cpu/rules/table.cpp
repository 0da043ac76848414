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

// The canonical form has vectors run along C's rows. Where those are short, or either way is
// contiguous, the transposed product may be the faster.
Canonical oriented(const Problem& problem, const Machine& machine, const WordFormat& format,
                   bool b_in_strips) {
  // A product below this is over before the two could be compared.
  constexpr double kLeastMultiplyAdds = 1 << 14;
  Canonical product(problem, b_in_strips);
  const std::int64_t m = product.m.extent;
  const std::int64_t n = product.n.extent;
  if (b_in_strips || is_integer(product.dtype()) || (n > format.lanes && m > 1) ||
      1.0 * product.batches * m * n * product.depth < kLeastMultiplyAdds) {
    return product;
  }
  Canonical transposed = product;
  transposed.swap_operands();
  // The margin keeps C in order where the costs cannot tell.
  if (1.1 * least_cycles(Context(transposed, machine, format)) <
      least_cycles(Context(product, machine, format))) {
    product = transposed;
  }
  return product;
}

}  // namespace

Plan::Plan(const Problem& problem, const Machine& machine, std::optional<Strategy> forced,
           bool b_in_strips)
    : machine(machine),
      format(machine.isa, problem.arithmetic.dtype[kA]),
      product(oriented(problem, machine, format, b_in_strips)),
      tiling(walk<Context, Tiling>(table_for(product.dtype(), b_in_strips),
                                   Context(product, machine, format), forced, choice)),
      buffers(product, format, tiling) {}

}  // namespace batchmm::cpu
