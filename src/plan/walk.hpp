// The first-capable walk over a target's priority table.
#pragma once

#include <optional>
#include <span>

#include "batchmm/options.hpp"
#include "plan/reason.hpp"
#include "problem/fail.hpp"

namespace batchmm {

/// One row of a priority table. `Context` is a problem with a hardware description.
template <class Context, class Tiling>
struct Rule {
  Strategy strategy;
  Objection (*cannot_run)(const Context&);
  Objection (*not_worthwhile)(const Context&);  ///< Asked only of a strategy that can run.
  Tiling (*tile)(const Context&);
};

template <class Context>
Objection no_objection(const Context& /*context*/) {
  return std::nullopt;
}

struct Refusal {
  Strategy strategy;
  bool could_run;
  Reason reason;
};

struct Choice {
  Strategy strategy = Strategy::base;
  bool forced = false;
  SmallVector<Refusal, kStrategyCount> refusals;  ///< From the strategies that come before it.
};

/// Fills `choice` with the first strategy that can run and is worthwhile, or else with `forced`,
/// and returns its tiling.
template <class Context, class Tiling>
Tiling walk(std::span<const Rule<Context, Tiling>* const> table, const Context& context,
            std::optional<Strategy> forced, Choice& choice) {
  choice.forced = forced.has_value();
  for (const auto* rule : table) {
    if (forced && rule->strategy != forced) continue;
    if (const Objection cannot = rule->cannot_run(context)) {
      if (forced) {
        throw Error(ErrorCode::unsupported, concat("strategy ", name(*forced),
                                                   " cannot do this product: ", cannot->text()));
      }
      choice.refusals.push_back({rule->strategy, false, *cannot});
    } else if (const Objection poor = forced ? std::nullopt : rule->not_worthwhile(context)) {
      choice.refusals.push_back({rule->strategy, true, *poor});
    } else {
      choice.strategy = rule->strategy;
      return rule->tile(context);
    }
  }
  throw Error(ErrorCode::unsupported,
              concat("this target has no strategy ", name(forced.value_or(Strategy::base))));
}

}  // namespace batchmm
