#include "cpu/rules/costs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "cpu/lane_form.hpp"

namespace batchmm::cpu {
namespace {

// Each figure was measured on Zen 5; other cores with two vector pipes are close enough to rank by.
constexpr double kMultiplyAdd = 0.5;
constexpr double kStore = 1.25;
constexpr double kPermute = 0.8;  // With the multiply-add that takes its result.
constexpr double kCall = 15;      // Of a kernel, or the set-up of a tile.

// For each vector: one round of shuffles for each doubling of the lanes.
double transposing(const WordFormat& format) {
  return 0.55 * std::countr_zero<std::uint64_t>(format.lanes);
}

// A group of lanes, each with a whole matrix of sums over `depth`.
double lane_group_cycles(const Context& context, const LaneForm& form, std::int64_t depth) {
  const WordFormat& format = context.format;
  // Many runs that lie far apart also wait for the caches.
  const double fetching = depth > form.slice_depth && form.squares > 16 ? 1.5 : 1;
  const double square = format.lanes * (transposing(format) + fetching);
  const double sums = context.m * context.n;
  const double slices = std::max(1.0, static_cast<double>(depth) / form.slice_depth);
  const double words = form.pairs ? depth / 2.0 : depth;
  const int side = max_lane_tile_side(format.unit);
  const double tiles = ceil_div(context.m, side) * ceil_div(context.n, side);
  const double step = std::max(sums * kMultiplyAdd * 1.1, format.chains() * kMultiplyAdd * 0.75);
  return slices * (form.squares * square + sums * kStore + (tiles + 1) * kCall) + words * step +
         format.vectors(context.m * context.n) * square;
}

std::optional<int> find_windows(const Context& context, std::int64_t matrices, std::int64_t rows) {
  const Canonical& product = context.product;
  const auto reach = [&](Operand operand, std::int64_t lines, std::int64_t depth) {
    return (matrices - 1) * product.inner_batch().stride[operand] +
           (lines - 1) * product.free_axis(operand).stride[operand] +
           (std::min(depth, context.k) - 1) * product.inner_k().stride[operand] + 1;
  };
  const std::int64_t elements = context.format.vector_depth();
  for (int kind = 0; kind < kMergeWindowKinds; ++kind) {
    const MergeWindows& windows = kMergeWindows[kind];
    if (reach(kA, rows, context.k) <= windows.a_vectors * elements &&
        reach(kB, context.n, windows.b_depth) <= windows.b_vectors * elements) {
      return kind;
    }
  }
  return std::nullopt;
}

}  // namespace

double tile_cycles(const Context& context) {
  const WordFormat& format = context.format;
  const double m = context.m;
  const double vectors = format.vectors(context.n);
  const double words = format.words(context.k);
  const double tiles = std::max(1.0, m * vectors / 16);
  const Feed feed = context.b_feed();

  // Too few sums wait for one another; streaming tiles take matrices together to have more.
  const double waiting = format.chains() * kMultiplyAdd / (feed == Feed::transposed ? 1.2 : 1.8);
  double step = (m + 0.5) * vectors * kMultiplyAdd;
  if (context.b.along_k)
    step += vectors * transposing(format) * std::max(1.0, format.lanes / 2.0 / words);
  if (feed == Feed::packed) step += vectors * kStore;
  if (context.a_feed() == Feed::packed)
    step += kStore * (context.a.along_k ? m / format.lanes : 2 * format.vectors(context.m));
  const Canonical& product = context.product;
  const bool interleaves =
      m <= kMaxInterleavedRows && product.m.stride[kC] == 1 && product.n.stride[kC] == context.m;
  double stores = m * vectors * kStore;
  if (!is_contiguous(product.n, kC))
    stores = (interleaves ? 3 * stores : m * context.n * kStore) + 5 * kCall * tiles;
  const int packings = (feed == Feed::packed ? 1 : 0) + (context.a_feed() == Feed::packed ? 1 : 0);
  return words * std::max(step, waiting) + stores + kCall * (tiles + 2 * packings);
}

double matrix_lane_cycles(const Context& context) {
  if (context.k > kSumSpan || !context.could_take_lanes()) return kNever;
  const LaneForm form(context.product, context.format);
  if (!form.fits()) return kNever;
  const std::int64_t run = std::clamp<std::int64_t>(context.product.inner_batch().extent, 1,
                                                    ceil_div(context.batches, context.threads));
  return lane_group_cycles(context, form, context.k) * context.format.vectors(run) / run;
}

double block_lane_cycles(const Context& context) {
  if (context.k <= kSumBlock || !context.could_take_lanes()) return kNever;
  const LaneForm form(context.product, context.format);
  if (!form.fits()) return kNever;
  const double matrices = static_cast<double>(context.batches) / context.threads;
  const auto groups = [&](double blocks) { return std::ceil(blocks / context.format.lanes); };
  const std::int64_t whole_blocks = context.k / kSumBlock;
  const std::int64_t rest = context.k % kSumBlock;
  const double whole =
      groups(matrices * whole_blocks) * lane_group_cycles(context, form, kSumBlock);
  const double last = rest == 0 ? 0 : groups(matrices) * lane_group_cycles(context, form, rest);
  return (whole + last) / matrices + 10 * kCall;
}

Objection cannot_permute(const Context& context) {
  if (context.k < 1 || context.k > kMaxMergeDepth) {
    return because("K = {} is not between 1 and {}", context.k, kMaxMergeDepth);
  }
  if (context.n > context.format.lanes) {
    return because("N = {} is wider than {} lanes", context.n, context.format.lanes);
  }
  if (!context.has_forward_strides())
    return because("a stride is negative, or the summed axes do not merge");
  if (!find_windows(context, 1, 1)) {
    return because("a row of A, or two of B, spread over more than {} elements",
                   2 * context.format.vector_depth());
  }
  return std::nullopt;
}

Permutation best_permutation(const Context& context) {
  const std::int64_t lanes = context.format.lanes;
  const std::int64_t rows = std::min(context.m, lanes / context.n);
  const std::int64_t matrices =
      std::min(rows < context.m ? 1 : lanes / (rows * context.n),
               std::max<std::int64_t>(context.product.inner_batch().extent, 1));
  for (Permutation tried{matrices, rows, 0};;
       --(tried.matrices > 1 ? tried.matrices : tried.rows)) {
    if (const auto windows = find_windows(context, tried.matrices, tried.rows))
      return {tried.matrices, tried.rows, *windows};
  }
}

double permuting_cycles(const Context& context) {
  if (cannot_permute(context)) return kNever;
  const Permutation best = best_permutation(context);
  // AVX2 takes three instructions to pick from two vectors.
  const bool slow = context.format.unit.bytes == 32 && kMergeWindows[best.windows].b_vectors > 1;
  const double permutes = context.format.words(context.k) * kPermute * (slow ? 1.6 : 1);
  const double vectors = ceil_div(context.m, best.rows);
  const bool dense = is_contiguous(context.product.n, kC);
  return ((vectors + 1) * (permutes + 1) + vectors * kStore) / best.matrices +
         (dense ? 0 : context.m * context.n * kStore);
}

double least_cycles(const Context& context) {
  return std::min({tile_cycles(context), matrix_lane_cycles(context), block_lane_cycles(context),
                   permuting_cycles(context)});
}

}  // namespace batchmm::cpu
