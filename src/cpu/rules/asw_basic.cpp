// Neither operand fits in cache: search for the block that packs least and shares out evenly, and
// take the blocks in a sliding window.
#include <algorithm>

#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

// Fetching and packing a word of a block costs about as much as this many multiply-adds of it.
constexpr double kPackCost = 8;
constexpr double kInPlaceCost = 2;

Objection not_worthwhile(const Context& context) {
  if (!context.a.is_direct() || !context.b.is_direct()) {
    return because("an operand has no unit stride, or its summed axes do not merge");
  }
  return std::nullopt;
}

double cost(const Context& context, const Tiling& tiling) {
  const std::int64_t blocks = ceil_div(context.m, tiling.m_block) * ceil_div(context.n, tiling.n_block);
  const auto rounds = static_cast<double>(ceil_div(context.batches * blocks, context.threads));
  const auto rows = static_cast<double>(tiling.m_block);
  const auto columns = static_cast<double>(round_up(tiling.n_block, context.format.lanes));
  const double a_cost = tiling.a_feed == Feed::in_place ? kInPlaceCost : kPackCost;
  return rounds * (rows * columns + a_cost * rows + kPackCost * columns);
}

Tiling tile(const Context& context) {
  Tiling best;
  double least = 0;
  // Each step tries blocks a fifth smaller, down to a tenth of what fits.
  const auto smaller = [](std::int64_t size) { return size * 4 / 5; };
  const std::int64_t widest = streaming_lines(context, 1);
  for (auto columns = std::min(widest, context.n), narrowest = columns / 10; columns > narrowest;
       columns = smaller(columns)) {
    const std::int64_t tallest = std::min(context.m, tall_block_rows(context, columns));
    for (std::int64_t rows = tallest; rows > tallest / 10; rows = smaller(rows)) {
      Tiling trial{.a_feed = context.a_feed()};
      set_blocks(context, trial, rows, columns);
      const double cycles = cost(context, trial);
      if (least == 0 || cycles < least) {
        least = cycles;
        best = trial;
      }
    }
  }
  deal_to_threads(context, best, Split::rows);
  // The window's rows of A stay in the shared cache while B's columns pass; they get a quarter of it.
  const double block_bytes = static_cast<double>(best.m_block) * context.k * context.format.element_bytes;
  best.window = static_cast<std::int64_t>(std::clamp<double>(
      context.machine.l3_bytes / 4.0 / (block_bytes + 1), 1, ceil_div(context.m, best.m_block)));
  // Threads share a window only if there are too few matrices to give each its own.
  best.interleave = context.batches < best.threads;
  return best;
}

}  // namespace

const CpuRule kAswBasic{Strategy::asw_basic, no_objection, not_worthwhile, tile};

}  // namespace batchmm::cpu
