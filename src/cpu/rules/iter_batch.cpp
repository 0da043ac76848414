// Matrix after matrix, with the next one prefetched. The three differ in what they copy.
#include <algorithm>

#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

Operand shared_operand(const Context& context) {
  return context.product.inner_batch().stride[kB] == 0 ? kB : kA;
}

Objection broadcast_cannot_run(const Context& context) {
  const Axis& batch = context.product.inner_batch();
  if (batch.extent < 2) return because("there is no batch left after folding");
  if (batch.stride[kA] != 0 && batch.stride[kB] != 0) {
    return because("neither A nor B is shared along the batch");
  }
  return context.too_big_to_keep(shared_operand(context));
}

Objection broadcast_not_worthwhile(const Context& context) {
  const Operand shared = shared_operand(context);
  if (shared == kA ? context.reads_a_in_place() : context.reads_b_in_place()) {
    return because("the shared operand needs no packing");
  }
  if (context.word_bytes(shared) > context.resident_budget()) {
    return because("the shared operand's {} bytes are above the {} that stay in L2",
                   context.word_bytes(shared), context.resident_budget());
  }
  return std::nullopt;
}

Tiling broadcast_tile(const Context& context) {
  const Operand shared = shared_operand(context);
  Tiling tiling;
  choose_feeds(context, tiling);
  keep_resident(context, tiling, shared);
  deal_to_threads(context, tiling, shared == kB ? Split::rows : Split::columns);
  return tiling;
}

Objection basic_not_worthwhile(const Context& context) {
  if (!context.b.is_direct()) return because("B has no unit stride, or its summed axes do not merge");
  if (context.m <= context.streaming_rows() || context.reads_b_in_place()) return std::nullopt;
  if (context.b.along_k || !context.format.is_words(false)) {
    return because("M = {} would transpose or widen B again after every {} rows", context.m,
                   context.streaming_rows());
  }
  return because("B spreads over more than the {} bytes that tiles re-read in place", context.in_place_budget());
}

Tiling basic_tile(const Context& context) {
  Tiling tiling;
  choose_feeds(context, tiling);
  if (tiling.b_feed == Feed::in_place) {
    set_blocks(context, tiling, streaming_lines(context, context.n), context.n);
  } else {
    stream_b(context, tiling);
  }
  deal_to_threads(context, tiling, tiling.b_feed == Feed::in_place ? Split::rows : Split::columns);
  return tiling;
}

Objection copying_cannot_run(const Context& context) { return context.too_big_to_keep(kB); }

Objection copying_not_worthwhile(const Context& context) {
  const std::int64_t bytes = context.word_bytes(kA) + context.word_bytes(kB);
  if (bytes > context.machine.l1_bytes) {
    return because("A and B take {} bytes, above L1's {}", bytes, context.machine.l1_bytes);
  }
  return std::nullopt;
}

Tiling copying_tile(const Context& context) {
  Tiling tiling{.a_feed = context.reads_a_in_place() ? Feed::in_place : Feed::packed};
  set_blocks(context, tiling, streaming_lines(context, context.n), context.n);
  deal_to_threads(context, tiling, Split::rows);
  return tiling;
}

}  // namespace

const CpuRule kIterBatchBroadcast{Strategy::iter_batch_broadcast, broadcast_cannot_run,
                                  broadcast_not_worthwhile, broadcast_tile};
const CpuRule kIterBatchBasic{Strategy::iter_batch_basic, no_objection, basic_not_worthwhile, basic_tile};
const CpuRule kIterBatch{Strategy::iter_batch, copying_cannot_run, copying_not_worthwhile, copying_tile};

}  // namespace batchmm::cpu
