// Neither operand fits in cache: search for the block that packs least and shares out evenly, and
// take the blocks in a sliding window.
#include <algorithm>

#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

Objection not_worthwhile(const Context& context) {
  if (!context.a.is_direct() || !context.b.is_direct()) {
    return because("an operand has no unit stride, or its summed axes do not merge");
  }
  return std::nullopt;
}

template <Feed BFeed>
Tiling tile(const Context& context) {
  Tiling tiling{.a_feed = context.a_feed(), .b_feed = BFeed};
  // Nothing is kept, so the partial sums may take the resident budget, which makes blocks taller
  // and B's packing rarer.
  const std::int64_t columns = std::min(context.n, streaming_lines(context, 1));
  set_blocks(context, tiling, 2 * streaming_lines(context, columns), columns);
  deal_to_threads(context, tiling);
  // The window's rows of A stay in the shared cache while B's columns pass; they get a quarter of
  // it.
  const double block_bytes =
      static_cast<double>(tiling.m_block) * context.k * context.format.element_bytes;
  tiling.window = static_cast<std::int64_t>(std::clamp<double>(
      context.machine.l3_bytes / 4.0 / (block_bytes + 1), 1, ceil_div(context.m, tiling.m_block)));
  // Threads share a window only if there are too few matrices to give each its own.
  tiling.interleave = context.batches < tiling.threads;
  return tiling;
}

}  // namespace

const CpuRule kAswBasic{Strategy::asw_basic, no_objection, not_worthwhile, tile<Feed::packed>};
const CpuRule kPrepacked{Strategy::asw_basic, no_objection, no_objection, tile<Feed::prepacked>};

}  // namespace batchmm::cpu
