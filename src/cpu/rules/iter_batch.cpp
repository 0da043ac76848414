// Groups of whole matrices, with the next group prefetched. The three differ in what they copy.
#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

Tiling in_groups(const Context& context, Tiling tiling) {
  deal_to_threads(context, tiling);
  group_matrices(context, tiling);
  return tiling;
}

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
  if (shared == kA ? context.a_feed() == Feed::in_place : context.b_feed() == Feed::in_place) {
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
  Tiling tiling{.a_feed = context.a_feed(), .b_feed = context.b_feed()};
  keep_resident(context, tiling, shared);
  return in_groups(context, tiling);
}

Objection basic_not_worthwhile(const Context& context) {
  if (!context.b.is_direct())
    return because("B has no unit stride, or its summed axes do not merge");
  if (context.b_feed() != Feed::packed) return std::nullopt;
  if (context.m <= context.streaming_rows()) {
    if (context.b.along_k)
      return because("K = {} is too short to transpose in each tile", context.k);
    return because("a packed B lets rows share the last vector of N = {}", context.n);
  }
  if (context.b.along_k || context.b_stays_in_cache()) {
    return because("M = {} would transpose or widen B again for every {} rows", context.m,
                   context.streaming_rows());
  }
  return because("M = {} would re-read a B that spreads over more than {} bytes", context.m,
                 context.block_budget());
}

Tiling basic_tile(const Context& context) {
  Tiling tiling{.a_feed = context.a_feed(), .b_feed = context.uncopied_b_feed()};
  block_for_feed(context, tiling);
  return in_groups(context, tiling);
}

Objection copying_not_worthwhile(const Context& context) {
  const std::int64_t bytes = context.word_bytes(kA) + context.word_bytes(kB);
  if (bytes > context.machine.l1_bytes) {
    return because("A and B take {} bytes, above L1's {}", bytes, context.machine.l1_bytes);
  }
  return std::nullopt;
}

Tiling copying_tile(const Context& context) {
  Tiling tiling{.a_feed = context.a_feed()};
  block_for_feed(context, tiling);
  return in_groups(context, tiling);
}

}  // namespace

const CpuRule kIterBatchBroadcast{Strategy::iter_batch_broadcast, broadcast_cannot_run,
                                  broadcast_not_worthwhile, broadcast_tile};
const CpuRule kIterBatchBasic{Strategy::iter_batch_basic, no_objection, basic_not_worthwhile,
                              basic_tile};
const CpuRule kIterBatch{Strategy::iter_batch, no_objection, copying_not_worthwhile, copying_tile};

}  // namespace batchmm::cpu
