// One operand is packed once and stays in cache while the other streams past it.
#include "cpu/rules/rules.hpp"

namespace batchmm::cpu {
namespace {

template <Operand Kept>
Objection cannot_run(const Context& context) {
  return context.too_big_to_keep(Kept);
}

template <Operand Kept>
Objection not_worthwhile(const Context& context) {
  const std::int64_t bytes = context.word_bytes(Kept);
  if (bytes > context.resident_budget()) {
    return because(Kept == kA ? "A's {} bytes are above the {} that stay in L2"
                              : "B's {} bytes are above the {} that stay in L2",
                   bytes, context.resident_budget());
  }
  // A streaming A needs no packing and leaves C to be written in order, so B stays if it can.
  if (Kept == kA && context.word_bytes(kB) <= context.block_budget()) {
    return because("B's {} bytes can stay in L2 instead", context.word_bytes(kB));
  }
  return std::nullopt;
}

template <Operand Kept>
Tiling tile(const Context& context) {
  Tiling tiling{.a_feed = context.a_feed()};
  keep_resident(context, tiling, Kept);
  deal_to_threads(context, tiling);
  return tiling;
}

}  // namespace

const CpuRule kAFullLoad{Strategy::a_full_load, cannot_run<kA>, not_worthwhile<kA>, tile<kA>};
const CpuRule kBFullLoad{Strategy::b_full_load, cannot_run<kB>, not_worthwhile<kB>, tile<kB>};

}  // namespace batchmm::cpu
