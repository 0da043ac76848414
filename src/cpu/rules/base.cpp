// Takes every product. Both operands are packed, from square blocks, which copy least when both
// must be gathered element by element.
#include <algorithm>
#include <cmath>

#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

Tiling tile(const Context& context) {
  const auto side =
      static_cast<std::int64_t>(std::sqrt(context.resident_budget() / context.format.word_bytes));
  Tiling tiling;
  // Gathering may already have left A as words.
  if (!context.a.is_direct()) tiling.a_feed = context.a_feed();
  set_blocks(context, tiling, side, side);
  deal_to_threads(context, tiling);
  return tiling;
}

Tiling tile_integers(const Context& context) {
  return {.nest = Nest::integers, .threads = context.threads};
}

}  // namespace

const CpuRule kBase{Strategy::base, no_objection, no_objection, tile};
const CpuRule kIntegers{Strategy::base, no_objection, no_objection, tile_integers};

}  // namespace batchmm::cpu
