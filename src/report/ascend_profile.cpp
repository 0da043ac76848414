#include "report/ascend_profile.hpp"

#include "report/ascend_plan.hpp"
#include "report/common.hpp"

namespace batchmm::report {
namespace {

// Published timings are all of f16 or bf16 through the tiled kernel, with A or nothing resident.
std::string uncovered(const ascend::Plan& plan, Launches launches) {
  const ascend::Operation& op = plan.operation;
  const Strategy strategy = plan.choice.strategy;
  std::string list;
  const auto add = [&](bool applies, std::string_view what) {
    if (applies) list.append(list.empty() ? "" : ", ").append(what);
  };
  add(strategy != Strategy::asw_basic && strategy != Strategy::a_full_load,
      concat("strategy ", name(strategy)));
  add(op.element_bytes == 4, op.strict() ? "f32" : "HF32");
  add(op.trans_a, "a transposed A");
  add(op.options.b_nz, "B in NZ");
  add(op.has_bias, "a bias");
  add(launches.size() > 1, "the steps around the operator");
  return list;
}

ascend::model::Traffic reads_of(Operand operand, const ascend::Plan& plan, Launches launches) {
  for (const ascend::model::LaunchReport& launch : launches) {
    if (launch.name != name(plan.choice.strategy)) continue;
    for (const auto& [buffer, traffic] : launch.reads) {
      if (buffer.ends_with(kOperandNames[operand])) return traffic;
    }
  }
  return {};
}

}  // namespace

std::string explain(const Problem& problem, const ascend::Plan& plan, Launches launches) {
  const std::string gaps = uncovered(plan, launches);
  return line("problem", describe(problem)) + describe_chip(plan.chip) +
         line("strategy",
              concat(name(plan.choice.strategy), plan.choice.forced ? " (forced)" : "", " on ",
                     plan.tiling.cores, plan.uses_cube() ? " cube" : " vector", " cores",
                     plan.operation.options.first_launch ? ", at its first launch" : "")) +
         describe_tiling(plan) + explain(launches) +
         (gaps.empty() ? "" : line("caution", concat("No published timing covers ", gaps, '.')));
}

Record record(const ascend::Plan& plan, Launches launches) {
  Record fields = record(launches);
  for (const auto& [operand, prefix] : {std::pair(kA, "a"), {kB, "b"}}) {
    const ascend::model::Traffic traffic = reads_of(operand, plan, launches);
    fields.push_back({concat(prefix, "_read_bytes"), traffic.bytes});
    fields.push_back({concat(prefix, "_read_transfers"), traffic.transfers});
  }
  fields.push_back({"first_launch", std::int64_t{plan.operation.options.first_launch}});
  fields.push_back({"uncovered", uncovered(plan, launches)});
  return fields;
}

}  // namespace batchmm::report
