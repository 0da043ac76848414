// Nothing to sum: only the epilogue runs.
#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

Objection cannot_run(const Context& context) {
  if (context.k != 0) return because("K is {}, not 0", context.k);
  return std::nullopt;
}

Tiling tile(const Context& context) { return tile_by_output(context, Nest::epilogue); }

}  // namespace

const CpuRule kKZero{Strategy::k_zero, cannot_run, no_objection, tile};

}  // namespace batchmm::cpu
