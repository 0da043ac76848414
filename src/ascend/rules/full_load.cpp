// One operand is copied to L1 once by each core and stays there; the other streams past it.
// a_full_load and b_full_load are mirror images.
#include "ascend/rules/l1_tile.hpp"
#include "ascend/rules/l2_bypass.hpp"

namespace batchmm::ascend {
namespace {

// The first load is repaid after this many tiles on each core; it is CANN's empirical margin.
constexpr std::int64_t kLeastTilesPerCore = 4;

// A length of K, in elements, whose rows are whole L2 lines in every type.
constexpr std::int64_t kAlignedDepth = 256;

struct Side {
  std::int64_t extent, batches, bytes, default_block;
  bool contiguous_along_k;
};

Side side(const Context& context, Operand operand) {
  const auto& [op, chip] = context;
  return operand == kA ? Side{op.m, op.a_batches, op.a_bytes(), chip.default_block_m, !op.trans_a}
                       : Side{op.n, op.b_batches, op.b_bytes(), chip.default_block_n, op.trans_b};
}

constexpr Operand other(Operand operand) { return operand == kA ? kB : kA; }

template <Operand Kept>
Objection cannot_run(const Context& context) {
  const Side resident = side(context, Kept);
  const std::int64_t half_l1 = context.chip.l1_bytes / 2;
  if (resident.batches != 1) {
    return because(Kept == kA ? "A has {} batches, not 1" : "B has {} batches, not 1",
                   resident.batches);
  }
  if (auto objection = unmet(context.op, {Needs::k, Needs::no_f32_nz, Needs::no_view}))
    return objection;
  if (resident.extent > kFullBlock) {
    return because(Kept == kA ? "M = {} is above {}" : "N = {} is above {}", resident.extent,
                   kFullBlock);
  }
  if (resident.bytes > half_l1) {
    return because(Kept == kA ? "A's {} bytes are above half of L1, {}"
                              : "B's {} bytes are above half of L1, {}",
                   resident.bytes, half_l1);
  }
  return std::nullopt;
}

template <Operand Kept>
Objection not_worthwhile(const Context& context) {
  const Chip& chip = context.chip;
  const Side streamed = side(context, other(Kept));
  const std::int64_t bytes = streamed.batches * streamed.bytes;
  const std::int64_t tiles = streamed.batches * ceil_div(streamed.extent, kFullBlock);
  if (bytes >= chip.cube_cores * chip.l1_bytes || tiles >= kLeastTilesPerCore * chip.cube_cores)
    return std::nullopt;
  return because(
      "too little streams past: {} tiles are below {}, and {} bytes below all the cores' L1, {}",
      tiles, kLeastTilesPerCore * chip.cube_cores, bytes, chip.cube_cores * chip.l1_bytes);
}

// The streamed operand's block, and how many of them along K one transfer fetches.
struct Stream {
  std::int64_t block, base_k, depth;
};

// Sized as if the resident side were a whole default block, however short it is.
Stream size_stream(const Context& context, const Side& resident, const Side& streamed,
                   std::int64_t bias_bytes) {
  const auto& [op, chip] = context;
  const std::int64_t buffer =
      op.elements((chip.l1_bytes - resident.bytes - bias_bytes) / kDoubleBuffer);
  const std::int64_t half_l0 = op.elements(chip.l0_bytes / kDoubleBuffer);
  const std::int64_t l0c_lines =
      chip.l0c_bytes / kDoubleBuffer / kSumBytes / resident.default_block;
  std::int64_t base_k = op.elements(kRowBytes);
  std::int64_t block = std::clamp(round_down(std::min(buffer / base_k, l0c_lines), kCube), kCube,
                                  streamed.default_block);
  if (!streamed.contiguous_along_k && block > base_k) block = round_down(block, base_k);

  const std::int64_t fitting_depth = buffer / (base_k * block);
  const std::int64_t deepest = std::min({kMaxL1Steps, ceil_div(op.k, base_k), fitting_depth});
  // If L1 is what limits the depth, and leaves rows unaligned, deeper blocks serve better.
  if (streamed.contiguous_along_k && deepest == fitting_depth &&
      deepest * base_k % kAlignedDepth != 0 && 2 * base_k * resident.default_block <= half_l0) {
    base_k *= 2;
    block = std::min(block, round_down(half_l0 / base_k, kCube));
  }
  for (std::int64_t depth = 1; depth < deepest; ++depth) {
    const std::int64_t row_bytes = depth * base_k * op.element_bytes;
    if (block * row_bytes >= kEfficientTransferBytes &&
        (!streamed.contiguous_along_k || row_bytes % kRegisterBytes == 0)) {
      return {block, base_k, depth};
    }
  }
  return {block, base_k, std::max<std::int64_t>(deepest, 1)};
}

// The pieces into which each tile of the last round is cut, so that idle cores can share them.
std::int64_t tail_split(const Context& context, const Side& streamed, std::int64_t block) {
  const std::int64_t cores = context.chip.cube_cores;
  const std::int64_t tiles = ceil_div(streamed.extent, block);
  const std::int64_t last_round = tiles % cores;
  if (tiles <= cores || last_round == 0) return 1;
  const auto rows_stay_long = [&](std::int64_t pieces) {
    return streamed.contiguous_along_k ||
           ceil_div(block, pieces) * context.op.element_bytes > kRowBytes;
  };
  std::int64_t pieces = 1;
  while ((pieces + 1) * last_round <= cores && rows_stay_long(pieces)) ++pieces;
  return pieces;
}

template <Operand Kept>
Tiling tile(const Context& context) {
  const auto& [op, chip] = context;
  constexpr bool kKeepsA = Kept == kA;
  const Side resident = side(context, Kept);
  const Side streamed = side(context, other(Kept));
  // The bias goes with B: it streams in two buffers, or stays whole.
  const std::int64_t streamed_bias =
      op.has_bias ? kDoubleBuffer * chip.default_block_n * op.bias_element_bytes : 0;
  const Stream stream =
      size_stream(context, resident, streamed, kKeepsA ? streamed_bias : op.bias_bytes());

  Tiling tiling = context.cube_tiling(context.has_tensor_api() ? Api::tensor : Api::basic);
  tiling.key.resident = kKeepsA ? Resident::a : Resident::b;
  (kKeepsA ? tiling.base_m : tiling.base_n) = resident.default_block;
  (kKeepsA ? tiling.base_n : tiling.base_m) = stream.block;
  tiling.base_k = stream.base_k;
  set_l1_tile(context, tiling, std::min(stream.depth, ceil_div(op.k, stream.base_k)));
  (kKeepsA ? tiling.m_l1 : tiling.n_l1) = padded(resident.extent);
  tiling.tail_split_m = tiling.tail_split_n = 1;
  (kKeepsA ? tiling.tail_split_n : tiling.tail_split_m) =
      tail_split(context, streamed, stream.block);

  // CANN leaves the bias out of this sum.
  const std::int64_t buffer_bytes = stream.block * stream.depth * stream.base_k * op.element_bytes;
  tiling.l1_buffers =
      resident.bytes + kQuadBuffer * buffer_bytes <= chip.l1_bytes ? kQuadBuffer : kDoubleBuffer;
  tiling.l0c_buffers = usual_l0c_buffers(context, tiling);
  tiling.ub_buffers = kKeepsA ? 1 : usual_ub_buffers(context, tiling);
  tiling.used_cores = tiling.cores =
      std::min(chip.cube_cores, op.batches * ceil_div(streamed.extent, stream.block));
  set_l2_bypass(context, tiling);
  return tiling;
}

}  // namespace

const AscendRule kAFullLoad{Strategy::a_full_load, cannot_run<kA>, not_worthwhile<kA>, tile<kA>};
const AscendRule kBFullLoad{Strategy::b_full_load, cannot_run<kB>, not_worthwhile<kB>, tile<kB>};

}  // namespace batchmm::ascend
