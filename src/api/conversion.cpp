#include "batchmm/conversion.hpp"

#include <optional>

#include "cpu/run/converter.hpp"
#include "cpu/runtime/memory.hpp"
#include "problem/fail.hpp"
#include "problem/layout.hpp"

namespace batchmm {

struct Conversion::State {
  Layout from, to;
  Footprint from_footprint, to_footprint;
  std::optional<cpu::Converter> converter;  ///< Unless there are no elements.
  Signs signs;
};

Conversion::Conversion(const Layout& from, const Layout& to, Signs signs) {
  State state{from,         to,   from.footprint("the source"), to.footprint("the copy"),
              std::nullopt, signs};
  if (from.shape != to.shape)
    fail("the source is ", to_string(from.shape), ", but the copy is ", to_string(to.shape));
  if (!state.to_footprint.empty()) {
    require_distinct_elements(to, "the copy");
    state.converter.emplace(from, to, signs);
  }
  state_ = std::make_shared<const State>(state);
}

void Conversion::run(const void* from, void* to) const {
  const State& state = *state_;
  if (!state.converter) return;
  check_address(from, state.from.dtype, "the source");
  check_address(to, state.to.dtype, "the copy");
  const auto* source = static_cast<const char*>(from);
  auto* target = static_cast<char*>(to);
  if (!overlap(from, state.from_footprint, to, state.to_footprint))
    return state.converter->run(source, target);

  const Layout dense(state.to.dtype, state.to.shape);
  const cpu::Memory between =
      cpu::allocate(dense.size() * size_of(dense.dtype), "a copy that overlaps its source");
  cpu::Converter(state.from, dense, state.signs).run(source, between.get());
  cpu::Converter(dense, state.to, {}).run(between.get(), target);
}

}  // namespace batchmm
