#include "ascend/rules/rules.hpp"

namespace batchmm::ascend {
namespace {

Objection unmet(const Operation& op, Needs need) {
  const auto unless = [](bool met, const Reason& reason) { return met ? Objection() : reason; };
  switch (need) {
    case Needs::k: return unless(op.k > 0, because("K is 0"));
    case Needs::paired:
      return unless(op.paired(), because("A and B broadcast, with {} and {} batches", op.a_batches,
                                         op.b_batches));
    case Needs::nd: return unless(!op.options.b_nz, because("B is in NZ"));
    case Needs::no_f32_nz:
      return unless(!op.options.b_nz || op.element_bytes != 4, because("B is f32 in NZ"));
    case Needs::no_bias: return unless(!op.has_bias, because("there is a bias"));
    case Needs::unbatched_bias:
      return unless(!op.batched_bias, because("the bias has {} batches", op.batches));
    case Needs::no_view:
      return unless(!op.a_is_view() && !op.b_is_view(),
                    because("an operand is an interleaved view"));
  }
  return std::nullopt;
}

}  // namespace

Objection unmet(const Operation& op, std::initializer_list<Needs> needs) {
  for (const Needs need : needs) {
    if (Objection objection = unmet(op, need)) return objection;
  }
  return std::nullopt;
}

Objection beyond_cann(const Operation& op, Needs need) {
  const Objection objection = unmet(op, need);
  return objection ? Objection(objection->and_then(because(", which only batchmm's kernel takes")))
                   : std::nullopt;
}

}  // namespace batchmm::ascend
