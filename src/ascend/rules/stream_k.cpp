// Too few tiles for the cores, and a long K: idle cores take slices of it, and the vector cores add
// the partial tiles from a workspace.
#include "ascend/rules/l1_tile.hpp"
#include "ascend/rules/l2_bypass.hpp"

namespace batchmm::ascend {
namespace {

// Each core should get a register's length of K, and never less than the 32-core part asks for.
constexpr std::int64_t kLeastKBytes = 32 * kRegisterBytes;
// For that test CANN counts K in whole runs of this many elements.
constexpr std::int64_t kKGranule = 256;
// Strict fp32 is slow enough that tiles this small keep a core busy.
constexpr std::int64_t kStrictTile = 32;
// Beyond this CANN prefers the general kernels, which sum fp32 in pieces for accuracy.
constexpr std::int64_t kLongestStrictK = 2'000'000;
// Half of the 950's L0A or L0B. CANN keeps the number on every chip.
constexpr std::int64_t kOperandBlockBytes = 32 << 10;

std::int64_t count_tiles(const Operation& op, std::int64_t side) {
  return op.batches * ceil_div(op.m, side) * ceil_div(op.n, side);
}

Objection cannot_run(const Context& context) {
  const auto& [op, chip] = context;
  if (auto objection = unmet(op, {Needs::k, Needs::unbatched_bias, Needs::no_view}))
    return objection;
  if (op.options.determinism > 1)
    return because("determinism level {} is above 1", op.options.determinism);
  if (!chip.has_vector_pairs()) {
    return because("{} vector cores are not twice the {} cube cores", chip.vector_cores,
                   chip.cube_cores);
  }
  if (count_tiles(op, kFullBlock) > chip.cube_cores) {
    return because("{} tiles leave none of {} cores idle", count_tiles(op, kFullBlock),
                   chip.cube_cores);
  }
  return std::nullopt;
}

Objection not_worthwhile(const Context& context) {
  const auto& [op, chip] = context;
  if (auto objection = beyond_cann(op, Needs::paired)) return objection;
  const std::int64_t least_k =
      op.elements(std::max(kLeastKBytes, kRegisterBytes * chip.cube_cores));
  const std::int64_t rounded_k = round_up(op.k, kKGranule);
  if (rounded_k < least_k)
    return because("K = {}, rounded up to {}, is below {}", op.k, rounded_k, least_k);
  const std::int64_t side = op.strict() ? kStrictTile : kFullBlock;
  if (count_tiles(op, side) > chip.cube_cores / 2) {
    return because("{} tiles of side {} busy more than half of {} cores", count_tiles(op, side),
                   side, chip.cube_cores);
  }
  if (op.strict() && op.k > kLongestStrictK)
    return because("K = {} is above {}, for fp32 accuracy", op.k, kLongestStrictK);
  return std::nullopt;
}

// A count that would allow only a two-way split of K is raised to use the cores left over by that.
std::int64_t tiles_along(std::int64_t extent, std::int64_t cores) {
  const std::int64_t tiles = ceil_div(extent, kFullBlock);
  return tiles > cores / 3 && tiles < cores / 2 ? cores / 2 : tiles;
}

// The cube core writes rows of unaligned length slowly, which shows once a tile has a few long
// ones.
bool writes_through_vector_cores(const Operation& op) {
  constexpr std::int64_t kShortRow = 64;
  constexpr std::int64_t kFewRows = 2;
  return op.n > kShortRow && op.n % kCube != 0 && op.m > kFewRows && op.m * op.n >= kCube * kCube;
}

Tiling tile(const Context& context) {
  const auto& [op, chip] = context;
  Tiling tiling = context.cube_tiling(context.has_tensor_api() ? Api::tensor : Api::basic);
  tiling.key.compute = Compute::split_k;
  if (writes_through_vector_cores(op)) tiling.key.fixpipe = Fixpipe::two_vector_cores;

  const std::int64_t cores_per_batch = chip.cube_cores / op.batches;
  const std::int64_t m_tiles = tiles_along(op.m, cores_per_batch);
  const std::int64_t n_tiles = tiles_along(op.n, cores_per_batch);
  tiling.base_m = padded(ceil_div(op.m, m_tiles));
  tiling.base_n = padded(ceil_div(op.n, n_tiles));
  tiling.k_per_core = ceil_div(op.k, cores_per_batch / (m_tiles * n_tiles));
  tiling.k_splits = ceil_div(op.k, *tiling.k_per_core);
  const std::int64_t deepest =
      op.elements(kOperandBlockBytes) / std::max(*tiling.base_m, *tiling.base_n);
  tiling.base_k = std::min(*tiling.k_per_core,
                           round_down(deepest, op.k_inner() ? op.elements(kRowBytes) : kCube));

  set_l1_tile(context, tiling, l1_depth(context, tiling));
  tiling.l1_buffers = kDoubleBuffer;
  tiling.l0c_buffers = tiling.ub_buffers = tiling.tail_split_m = tiling.tail_split_n = 1;
  tiling.used_cores = chip.cube_cores;
  tiling.workspace = chip.cube_cores * kFullBlock * kFullBlock * kSumBytes;
  set_l2_bypass(context, tiling);
  return tiling;
}

}  // namespace

const AscendRule kStreamK{Strategy::stream_k, cannot_run, not_worthwhile, tile};

}  // namespace batchmm::ascend
