#include "ascend/rules/retile.hpp"

#include "ascend/kernel_params.hpp"
#include "ascend/rules/l1_tile.hpp"
#include "ascend/rules/l2_bypass.hpp"
#include "ascend/schedule.hpp"
#include "ascend/usage.hpp"

namespace batchmm::ascend {
namespace {

class Retiler {
 public:
  explicit Retiler(Plan& plan)
      : plan_(plan), op_(plan.operation), set_(plan.overrides), tiling_(plan.tiling) {}

  void run() {
    require_settable(set_, plan_.choice.strategy);
    if (!plan_.uses_cube()) return;
    put_overrides();
    start_generously();
    for (settle(); shrink_what_overflows();) settle();
    finish();
  }

 private:
  [[nodiscard]] bool block_is_set() const { return set_.base_m || set_.base_n; }
  [[nodiscard]] bool keeps(Resident operand) const { return tiling_.key.resident == operand; }

  void put_overrides() {
    const auto put = [](Setting& field, const Setting& value) { field = value ? value : field; };
    if (keeps(Resident::a)) tiling_.base_m = std::max(*tiling_.base_m, padded(op_.m));
    if (keeps(Resident::b)) tiling_.base_n = std::max(*tiling_.base_n, padded(op_.n));
    put(tiling_.base_m, set_.base_m);
    put(tiling_.base_n, set_.base_n);
    put(tiling_.base_k, set_.base_k);
    put(tiling_.k_l1, set_.k_l1);
    put(tiling_.batch_l1, set_.batch_l1);
    put(tiling_.batch_l0, set_.batch_l0);
    put(tiling_.batch_out, set_.batch_out);
    put(tiling_.l1_buffers, set_.l1_buffers);
    put(tiling_.l0c_buffers, set_.l0c_buffers);
    put(tiling_.ub_buffers, set_.ub_buffers);
    put(tiling_.window, set_.window);
    tiling_.l0_buffers = set_.l0_buffers.value_or(kDoubleBuffer);
    tiling_.unit_flag = set_.unit_flag;
    tiling_.tile_order = set_.tile_order;
    tiling_.core_m = set_.core_m;
    tiling_.core_n = set_.core_n;
    if (set_.fixpipe) tiling_.key.fixpipe = static_cast<Fixpipe>(*set_.fixpipe);
    if (tiling_.key.fixpipe != Fixpipe::to_memory && !plan_.chip.has_vector_pairs())
      fail("fixpipe 2 needs two vector cores for each cube core");
    if (keeps(Resident::a) && *tiling_.base_m < op_.m)
      fail("base_m is ", *tiling_.base_m, ", but a resident A is one block of M = ", op_.m);
    if (keeps(Resident::b) && *tiling_.base_n < op_.n)
      fail("base_n is ", *tiling_.base_n, ", but a resident B is one block of N = ", op_.n);
    if (set_.base_k && set_.k_l1 && *set_.k_l1 < *set_.base_k)
      fail("k_l1 is ", *set_.k_l1, ", below base_k, ", *set_.base_k);
    // These describe CANN's block to its matmul library.
    for (Setting* field : {&tiling_.step_m, &tiling_.step_n, &tiling_.step_ka, &tiling_.step_kb,
                           &tiling_.depth_a, &tiling_.depth_b})
      field->reset();
  }

  // A field that depends on one that was set starts again from the most that could be useful.
  void start_generously() {
    const auto start = [](Setting& field, const Setting& set, std::int64_t value) {
      field = set.value_or(value);
    };
    start(tiling_.l1_buffers, set_.l1_buffers, tiling_.l1_buffers.value_or(kDoubleBuffer));
    start(tiling_.l0c_buffers, set_.l0c_buffers,
          block_is_set() ? kDoubleBuffer : tiling_.l0c_buffers.value_or(kDoubleBuffer));
    if (tiling_.key.fixpipe != Fixpipe::to_memory && !tiling_.k_splits)
      start(tiling_.ub_buffers, set_.ub_buffers, kDoubleBuffer);
    if (block_is_set() || (set_.l0_buffers && tiling_.base_m))
      start(tiling_.base_k, set_.base_k, deepest_block());
    if (set_.k_l1) start(tiling_.base_k, set_.base_k, std::min(*tiling_.base_k, *set_.k_l1));
    if (plan_.has_tiles() && (block_is_set() || set_.base_k || set_.l0_buffers)) {
      start(tiling_.k_l1, set_.k_l1,
            *tiling_.base_k * std::min(l1_depth({op_, plan_.chip}, clipped()), kMaxL1Steps));
      start(tiling_.l1_buffers, set_.l1_buffers, kQuadBuffer);
    }
    if (!plan_.has_tiles() && !plan_.is_merged()) {
      start(tiling_.batch_l1, set_.batch_l1,
            std::max({*tiling_.batch_l1, set_.batch_l0.value_or(1), set_.batch_out.value_or(1)}));
      if (set_.batch_l1 || set_.batch_out)
        start(tiling_.batch_l0, set_.batch_l0, set_.batch_out.value_or(*tiling_.batch_l1));
      if (set_.batch_l1 || set_.batch_l0 || !tiling_.batch_out)
        start(tiling_.batch_out, set_.batch_out, *tiling_.batch_l0);
    }
  }

  // The tiling, with its block no larger than the product.
  [[nodiscard]] Tiling clipped() const {
    Tiling tiling = tiling_;
    tiling.base_m = std::min(*tiling.base_m, padded(op_.m));
    tiling.base_n = std::min(*tiling.base_n, padded(op_.n));
    return tiling;
  }

  // Rows of 128 bytes load best.
  [[nodiscard]] std::int64_t depth_within(std::int64_t most) const {
    const std::int64_t row = op_.elements(kRowBytes);
    return std::max(kCube, round_down(most, most >= row ? row : kCube));
  }

  [[nodiscard]] std::int64_t deepest_block() const {
    const Tiling block = clipped();
    const std::int64_t room = op_.elements(plan_.chip.l0_bytes / *tiling_.l0_buffers) /
                              std::max(*block.base_m, *block.base_n);
    return padded(op_.k) <= room ? padded(op_.k) : depth_within(room);
  }

  // Makes the fields that are only consequences agree with the others.
  void settle() {
    if (tiling_.k_l1 && !set_.k_l1) tiling_.k_l1 = std::max(*tiling_.k_l1, *tiling_.base_k);
    if (!plan_.has_tiles()) {
      const CubeParams p = cube_params(plan_);
      if (!set_.batch_l0) tiling_.batch_l0 = p.batch_l0;
      if (!set_.batch_out && !plan_.is_merged()) tiling_.batch_out = p.batch_out;
      return;
    }
    tiling_.m_l1 = std::min(padded(op_.m), *tiling_.base_m);
    tiling_.n_l1 = std::min(padded(op_.n), *tiling_.base_n);
    if (!tiling_.k_splits) return;
    const std::int64_t tiles =
        op_.batches * ceil_div(op_.m, *tiling_.m_l1) * ceil_div(op_.n, *tiling_.n_l1);
    if (!set_.k_splits && !block_is_set() && tiles * *tiling_.k_splits <= plan_.dealt_cores())
      return;
    const std::int64_t slices =
        set_.k_splits.value_or(std::max<std::int64_t>(plan_.dealt_cores() / tiles, 1));
    // Unlike CANN's, these slices start on whole rows of a transfer.
    const std::int64_t length = ceil_div(op_.k, slices);
    tiling_.k_per_core =
        round_up(length, length >= op_.elements(kL2LineBytes) ? op_.elements(kRowBytes) : kCube);
    tiling_.k_splits = ceil_div(op_.k, *tiling_.k_per_core);
  }

  // Each of these takes one step down, unless the field was set or has no step left.
  static bool fewer(Setting& field, const Setting& set, std::int64_t least = 1) {
    if (set || field.value_or(least) <= least) return false;
    field = std::max(least, *field * 7 / 8);
    return true;
  }
  bool shallower_block() {
    if (set_.base_k || *tiling_.base_k <= kCube) return false;
    tiling_.base_k = depth_within(std::min(*tiling_.base_k, padded(op_.k)) - 1);
    if (tiling_.k_l1 && !set_.k_l1) tiling_.k_l1 = round_down(*tiling_.k_l1, *tiling_.base_k);
    return true;
  }
  bool shallower_l1() {
    if (set_.k_l1 || tiling_.k_l1.value_or(0) <= *tiling_.base_k) return false;
    tiling_.k_l1 = round_down(*tiling_.k_l1 - 1, *tiling_.base_k);
    return true;
  }
  bool narrower(Operand operand) {
    const bool is_a = operand == kA;
    Setting& side = is_a ? tiling_.base_m : tiling_.base_n;
    if ((is_a ? set_.base_m : set_.base_n) || !side || keeps(is_a ? Resident::a : Resident::b))
      return false;
    const std::int64_t used = std::min(*side, padded(is_a ? op_.m : op_.n));
    if (used > kCube) side = used - kCube;
    return used > kCube;
  }
  bool fewer_merged() { return plan_.is_merged() && fewer(tiling_.batch_l1, set_.batch_l1); }
  bool fewer_results() {
    return fewer_merged() || (!set_.batch_l0 && fewer(tiling_.batch_out, set_.batch_out));
  }

  // What costs least goes first.
  bool shrink(CoreBuffer buffer) {
    const auto fewer_l0 = [this] { return fewer(tiling_.l0_buffers, set_.l0_buffers); };
    switch (buffer) {
      case kL1:
        return fewer(tiling_.l1_buffers, set_.l1_buffers, kDoubleBuffer) || shallower_l1() ||
               fewer(tiling_.batch_l1, set_.batch_l1,
                     set_.batch_out.value_or(set_.batch_l0.value_or(1))) ||
               (tiling_.k_l1 && !set_.k_l1 && shallower_block()) ||
               fewer(tiling_.l1_buffers, set_.l1_buffers);
      case kL0a:
      case kL0b:
        return (!plan_.is_merged() && fewer(tiling_.batch_l0, set_.batch_l0)) ||
               (!set_.batch_l0 && shallower_block()) || fewer_merged() ||
               narrower(buffer == kL0a ? kA : kB) || fewer_l0();
      case kL0c:
        return fewer_results() || fewer(tiling_.l0c_buffers, set_.l0c_buffers) || narrower(kB) ||
               narrower(kA);
      case kUb:
        return fewer(tiling_.ub_buffers, set_.ub_buffers) || fewer_results() || narrower(kB) ||
               narrower(kA);
      default: return narrower(kB) || fewer_l0();
    }
  }

  bool shrink_what_overflows() {
    const BufferUses uses = buffer_use(plan_);
    // The block comes first, since a smaller one may leave the rest enough room.
    for (const CoreBuffer buffer : {kL0c, kBiasTable, kUb, kL0a, kL0b, kL1}) {
      const BufferUse& use = uses[buffer];
      if (use.fits()) continue;
      if (shrink(buffer)) return true;
      throw Error(ErrorCode::unsupported,
                  concat("the tiling does not fit: it needs ", use.bytes, " bytes of ", use.name,
                         ", which holds ", use.capacity));
    }
    const std::optional<CoreBuffer> buffer = buffer_beyond_one_call(plan_);
    if (!buffer) return false;
    if (shrink(*buffer)) return true;
    throw Error(ErrorCode::unsupported,
                concat("the tiling does not fit: its part of ", uses[*buffer].name,
                       " is more than one call can move"));
  }

  void finish() {
    if (plan_.has_tiles()) deal_tiles();
    const CubeParams p = cube_params(plan_);
    if (set_.batch_l0.value_or(p.batch_l0) != p.batch_l0 ||
        set_.batch_out.value_or(p.batch_out) != p.batch_out) {
      fail("this block allows batch_l0 = ", p.batch_l0, " and batch_out = ", p.batch_out,
           ": several batches must each be one block, and batch_l0 <= batch_out <= batch_l1");
    }
    if (!plan_.is_merged()) tiling_.unit_flag = p.unit_flag;
    if (plan_.has_tiles() && !set_.l2_bypass) set_l2_bypass({op_, plan_.chip}, tiling_);
    if (set_.l2_bypass) tiling_.l2_bypass = set_.l2_bypass;
  }

  void deal_tiles() {
    // CANN's split was worked out for its own tiles, and only for one batch.
    const bool keeps_split = !block_is_set() && op_.batches == 1;
    tiling_.tail_split_m =
        set_.tail_split_m.value_or(keeps_split ? tiling_.tail_split_m.value_or(1) : 1);
    tiling_.tail_split_n =
        set_.tail_split_n.value_or(keeps_split ? tiling_.tail_split_n.value_or(1) : 1);
    TileDeal deal = tile_deal(plan_);
    // A block that had to shrink leaves other tiles for the last round than CANN split.
    if (deal.tail_cores() > deal.cores && !set_.tail_split_m && !set_.tail_split_n) {
      tiling_.tail_split_m = tiling_.tail_split_n = 1;
      deal = tile_deal(plan_);
    }
    const std::int64_t tiles =
        tiling_.k_splits ? deal.tiles() : deal.tail_cores() / deal.tail_pieces;
    if (tiles * deal.tail_pieces > deal.cores) {
      throw Error(ErrorCode::unsupported,
                  concat("the tiling does not fit: ", tiles,
                         tiling_.k_splits ? " tiles in " : " tiles of the last round in ",
                         deal.tail_pieces, tiling_.k_splits ? " slices" : " pieces",
                         " each need more than ", deal.cores, " cores"));
    }
    tiling_.cores = deal.rounds() > 1 ? deal.cores : deal.tail_cores();
    tiling_.used_cores = tiling_.cores;
  }

  Plan& plan_;
  const Operation& op_;
  const Overrides& set_;
  Tiling& tiling_;
};

}  // namespace

void retile(Plan& plan) { Retiler(plan).run(); }

Plan runnable(Plan plan) {
  // A tile is one block, but CANN's resident side exceeds a default block of less than 256.
  const Tiling& tiling = plan.tiling;
  const bool has_several_blocks =
      plan.has_tiles() && (tiling.m_l1 > tiling.base_m || tiling.n_l1 > tiling.base_n);
  if (has_several_blocks || !std::ranges::all_of(buffer_use(plan), &BufferUse::fits) ||
      buffer_beyond_one_call(plan))
    retile(plan);
  return plan;
}

}  // namespace batchmm::ascend
