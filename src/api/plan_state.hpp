#pragma once

#include <variant>

#include "api/gpu_plan.hpp"
#include "ascend/plan.hpp"
#include "batchmm/batchmm.hpp"
#include "cpu/plan.hpp"

namespace batchmm {

using AnyPlan = std::variant<cpu::Plan, GpuPlan, ascend::Plan>;

struct Plan::State {
  /// These throw Error for another target's plan, saying that only such a plan `can`.
  [[nodiscard]] const ascend::Plan& for_ascend(std::string_view can) const {
    return only<ascend::Plan>("an Ascend target's", can);
  }
  [[nodiscard]] const GpuPlan& for_gpu(std::string_view can) const {
    return only<GpuPlan>("target cuda's", can);
  }

  template <class Wanted>
  [[nodiscard]] const Wanted& only(std::string_view whose, std::string_view can) const {
    if (const auto* found = std::get_if<Wanted>(&plan)) return *found;
    constexpr std::array kTargets{"cpu", "cuda", "an Ascend chip"};
    throw Error(ErrorCode::unsupported, concat("only ", whose, " plan ", can,
                                               ", and the target is ", kTargets.at(plan.index())));
  }

  Problem problem;
  AnyPlan plan;
};

}  // namespace batchmm
