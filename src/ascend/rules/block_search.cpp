// A block of m x n loads 1/m + 1/n operand elements for each multiply: its *load*. Below a
// threshold the cube is the bottleneck, and above it memory is. The search trades load against how
// well the tiles *fill* the cores.
//
// Candidates tie, so the order of the floating-point operations here is part of the result.
#include "ascend/rules/block_search.hpp"

#include <cmath>

namespace batchmm::ascend {
namespace {

// CANN's empirical margins.
constexpr double kThresholdMargin = 0.85;
constexpr double kGoodFill = 0.9;
constexpr double kTie = 1e-9;
constexpr std::int64_t kThinnestStrictSide = 64;

double real(std::int64_t value) { return static_cast<double>(value); }

double load_of(std::int64_t m, std::int64_t n) { return 1 / real(m) + 1 / real(n); }

struct Regime {
  explicit Regime(const Context& context);

  double threshold;   ///< The load at which the cube and memory take equally long.
  bool memory_bound;  ///< Even the best block's load is above that.
  bool store_bound;   ///< K is so short that writing C takes longest.
};

Regime::Regime(const Context& context) {
  const auto& [op, chip] = context;
  const double ghz = real(chip.clock_mhz) / 1000;
  const double cores = real(chip.cube_cores);
  const double memory_rate = ghz * cores * real(chip.memory_bytes_per_cycle) / 1024;
  const double l2_rate = ghz * cores * real(chip.l2_bytes_per_cycle) / 1024;
  const double l2_speedup = l2_rate / memory_rate;
  // In units of 1024 operations a cycle: a beat has 2 x 16^3, or a 16th of that in strict fp32.
  const double cube_rate = ghz * 8 / (op.strict() ? 16 : 1) * cores;
  const double l2_fills = std::max(
      1.0, real(op.batches * (op.m + op.n) * op.k * op.element_bytes) / real(chip.l2_bytes));
  const double outputs = real(op.m * op.n);
  const double lines = real(op.m + op.n);
  threshold = l2_rate / cube_rate + l2_fills * (1 - l2_speedup) * (lines / outputs) -
              (1 + l2_speedup) / real(op.k);

  const std::int64_t best_m = std::min(padded(op.m), kFullBlock);
  const std::int64_t best_n =
      std::clamp(round_down(chip.l0c_bytes / (kSumBytes * best_m), kCube), kCube, padded(op.n));
  memory_bound = load_of(best_m, best_n) > threshold;
  store_bound = real(op.k) < outputs * memory_rate / (lines * l2_rate);
}

// The sizes that are tried along one axis: multiples of `stride`, up to `most`.
struct AxisGrid {
  AxisGrid(std::int64_t extent, std::int64_t stride, std::int64_t cap)
      : stride(stride),
        most(std::min(extent < stride ? padded(extent) : round_up(extent, stride),
                      round_down(cap, stride))) {}

  std::int64_t stride, most;
};

struct Grid {
  AxisGrid m, n;
};

Grid make_grid(const Context& context, const Regime& regime) {
  const auto& [op, chip] = context;
  // A block's side along an operand's contiguous axis is the length of its transfers' rows.
  const std::int64_t row = op.elements(regime.memory_bound ? kRowBytes : kRowBytes / 2);
  const std::int64_t m_stride = op.trans_a ? row : kCube;
  const std::int64_t n_stride = regime.store_bound ? op.elements(kRegisterBytes)
                                : op.trans_b       ? kCube
                                                   : row;

  // No side may be so long that the shortest useful K overflows a buffer.
  const std::int64_t l0_depth =
      std::min(padded(op.k), regime.memory_bound ? kCube : op.elements(kRowBytes));
  const std::int64_t l1_depth =
      std::min(padded(op.k), op.k_inner() ? op.elements(kL2LineBytes) : kCube);
  const std::int64_t cap = std::min({op.elements(chip.l0_bytes / kDoubleBuffer) / l0_depth,
                                     chip.l0c_bytes / (kSumBytes * kCube),
                                     op.elements(chip.l1_bytes / kDoubleBuffer / 2) / l1_depth});
  const std::int64_t bias_cap =
      op.has_bias ? chip.bias_table_bytes / kDoubleBuffer / kSumBytes : cap;
  return {{op.m, m_stride, cap}, {op.n, n_stride, std::min(cap, bias_cap)}};
}

struct Candidate {
  Candidate(const Context& context, std::int64_t m, std::int64_t n)
      : m(m), n(n), load(load_of(m, n)) {
    const auto& [op, chip] = context;
    tiles = ceil_div(op.m, m) * ceil_div(op.n, n);
    const std::int64_t rounds = ceil_div(op.batches * tiles, chip.cube_cores);
    // Padding up to one beat cannot be avoided, so it does not count against a block.
    const std::int64_t busiest_core =
        rounds * (op.m <= kCube ? op.m : m) * (op.n <= kCube ? op.n : n);
    fill = real(op.batches * op.m * op.n) / real(chip.cube_cores) / real(busiest_core);
  }

  [[nodiscard]] bool has_better_ratio(const Candidate& other) const {
    const double ratio = load / fill;
    const double other_ratio = other.load / other.fill;
    return ratio < other_ratio || (std::abs(ratio - other_ratio) < kTie && fill > other.fill);
  }

  std::int64_t m, n, tiles;
  double load, fill;
};

Candidate best_candidate(const Context& context) {
  const Regime regime(context);
  const Grid grid = make_grid(context, regime);
  const auto widest = [&](std::int64_t m) {
    return std::min(grid.n.most,
                    round_down(context.chip.l0c_bytes / (kSumBytes * m), grid.n.stride));
  };
  const std::int64_t first_m = std::clamp(grid.m.most, kCube, kFullBlock);
  Candidate best(context, first_m, std::max(kCube, widest(first_m)));
  double threshold = regime.threshold * kThresholdMargin;
  for (std::int64_t m = grid.m.most; m > 0; m -= grid.m.stride) {
    for (std::int64_t n = widest(m); n > 0; n -= grid.n.stride) {
      const double load = load_of(m, n);
      const bool needlessly_loads_more =
          best.fill >= kGoodFill && threshold > 0 && load > best.load && load > threshold;
      if (needlessly_loads_more) continue;
      const Candidate candidate(context, m, n);
      const bool too_thin = context.op.strict() && load < threshold &&
                            std::min(m, n) < kThinnestStrictSide &&
                            candidate.tiles > context.chip.cube_cores;
      if (too_thin) continue;
      if (load <= threshold && candidate.fill > best.fill) {
        best = candidate;
        threshold = load;
      } else if (candidate.has_better_ratio(best)) {
        best = candidate;
      }
    }
  }
  return best;
}

// As deep as half of L0 holds, in lengths that suit rows along K.
std::int64_t block_depth(const Context& context, std::int64_t longer_side) {
  const auto& [op, chip] = context;
  const std::int64_t deepest = op.elements(chip.l0_bytes / kDoubleBuffer) / longer_side;
  if (padded(op.k) <= deepest) return padded(op.k);
  if (!op.k_inner()) return std::max(kCube, round_down(deepest, kCube));
  if (deepest >= op.elements(kRegisterBytes))
    return round_down(deepest, op.elements(kRegisterBytes));
  return deepest >= 4 * kCube ? 4 * kCube : deepest >= 2 * kCube ? 2 * kCube : kCube;
}

}  // namespace

void search_block(const Context& context, Tiling& tiling) {
  const Candidate best = best_candidate(context);
  tiling.base_m = std::min(padded(context.op.m), best.m);
  tiling.base_n = std::min(padded(context.op.n), best.n);
  tiling.base_k = block_depth(context, std::max(*tiling.base_m, *tiling.base_n));
}

}  // namespace batchmm::ascend
