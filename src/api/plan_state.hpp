#pragma once

#include <variant>

#include "ascend/plan.hpp"
#include "batchmm/batchmm.hpp"
#include "cpu/plan.hpp"

namespace batchmm {

using AnyPlan = std::variant<cpu::Plan, ascend::Plan>;

struct Plan::State {
  /// Throws Error unless the target is an Ascend chip, saying that only such a plan `can`.
  [[nodiscard]] const ascend::Plan& for_ascend(std::string_view can) const {
    if (const auto* found = std::get_if<ascend::Plan>(&plan)) return *found;
    throw Error(ErrorCode::unsupported,
                concat("only an Ascend target's plan ", can, ", and the target is cpu"));
  }

  Problem problem;
  AnyPlan plan;
};

}  // namespace batchmm
