#include <algorithm>
#include <array>
#include <cctype>

#include "ascend/kernel_params.hpp"
#include "ascend/rules/retile.hpp"
#include "ascend/schedule.hpp"
#include "ascend/usage.hpp"
#include "report/ascend_plan.hpp"
#include "report/common.hpp"

namespace batchmm::report {
namespace {

using Value = decltype(Field::value);

constexpr std::array kApis{"high-level library", "basic instructions", "tensor library"};

Value when(bool applies, Value value) { return applies ? std::move(value) : Value(); }

template <class Enum, std::size_t Count>
std::string pick(Enum value, const std::array<const char*, Count>& names) {
  return names.at(static_cast<std::size_t>(value));
}

}  // namespace

std::string describe(ascend::Api api) { return pick(api, kApis); }

std::string_view aclnn_operator(const ascend::Plan& plan) {
  const ascend::Operation& op = plan.operation;
  if (plan.chip.is_reserved()) return "";
  if (op.k == 0) return "none";
  return op.b_batches == 1 && (!op.trans_a || op.a_batches == 1) ? "MatMulV3" : "BatchMatMulV3";
}

Record record(const Problem& problem, const ascend::Plan& plan) {
  const ascend::Operation& op = plan.operation;
  const ascend::Tiling& tiling = plan.tiling;
  const ascend::Schedule schedule(plan);
  const ascend::Roofline roofline(plan);
  const bool multiplies = plan.choice.strategy != Strategy::k_zero;

  Record fields = record(problem);
  fields.reserve(fields.size() + 2 * ascend::kTilingFields.size());
  const auto add = [&](std::string_view name, Value value) {
    fields.push_back({std::string(name), std::move(value)});
  };
  add("target", plan.chip.name);
  add("chip", plan.chip.name);
  add("hf32", std::int64_t{op.options.hf32});
  add("b_nz", std::int64_t{op.options.b_nz});
  add("shift", when(plan.chip.is_reserved(), op.shift()));
  add("strategy", std::string(name(plan.choice.strategy)));
  add("tiling_key", tiling.key.encode());
  add("cores", tiling.cores);
  add("m_eff", when(multiplies, op.m));
  add("batch_eff", when(multiplies, op.batches));
  add("fixpipe", when(plan.uses_cube(), static_cast<std::int64_t>(tiling.key.fixpipe)));
  for (const auto& [field, member] : ascend::kTilingFields) {
    add(field, when((tiling.*member).has_value(), (tiling.*member).value_or(0)));
  }
  for (const ascend::BufferUse& use : buffer_use(plan)) {
    std::string field(use.name);
    std::ranges::transform(field, field.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    add(field.append("_bytes"), use.bytes);
  }
  add("rounds", schedule.rounds);
  add("tail_cores", schedule.tail_cores);
  add("core_use", schedule.core_use);
  add("bound", roofline.compute_bound() ? "compute" : "memory");
  add("aclnn_operator", when(!aclnn_operator(plan).empty(), std::string(aclnn_operator(plan))));
  add("set", describe(plan.overrides));
  add("steps", list_steps(problem, plan));
  add("declined", refusals(plan.choice));
  return fields;
}

Record kernel_settings(const ascend::Plan& given) {
  const ascend::Plan plan = runnable(given);
  const bool cube = plan.uses_cube();
  const bool tiles = plan.has_tiles();
  const ascend::CubeParams p = cube ? cube_params(plan) : ascend::CubeParams{};
  const bool splits = p.tail_split_m * p.tail_split_n > 1;
  return {{"m_eff", plan.operation.m},
          {"cores", plan.tiling.cores},
          {"base_m", when(cube && !plan.is_merged(), p.a.block_lines)},
          {"base_n", when(cube && !plan.is_merged(), p.b.block_lines)},
          {"base_k", when(cube, p.base_k)},
          {"k_l1", when(plan.tiling.k_l1.has_value(), p.k_l1)},
          {"batch_l1", when(cube && !tiles, plan.tiling.batch_l1.value_or(0))},
          {"batch_l0", when(cube && !tiles, p.batch_l0)},
          {"batch_out", when(cube && !tiles, p.batch_out)},
          {"k_splits", when(p.k_per_core > 0, p.tiles.tail_pieces)},
          {"tail_split_m", when(splits, p.tail_split_m)},
          {"tail_split_n", when(splits, p.tail_split_n)},
          {"window", when(p.tiles.row_tiles > 1 && p.tiles.column_tiles > 1, p.tiles.window)},
          {"l1_buffers", when(cube, p.l1_buffers)},
          {"l0_buffers", when(cube, p.l0_buffers)},
          {"l0c_buffers", when(cube, p.l0c_buffers)},
          {"unit_flag", when(cube, std::int64_t{p.unit_flag})},
          {"fixpipe", when(cube, static_cast<std::int64_t>(plan.tiling.key.fixpipe))},
          {"l2_bypass", when(cube, plan.tiling.l2_bypass.value_or(0))}};
}

Record record(const ascend::TilingKey& key) {
  constexpr std::array kBatchModes{"plain",
                                   "batch groups",
                                   "outer product",
                                   "merged",
                                   "fused operators only",
                                   "general broadcast",
                                   "groups with A broadcast",
                                   "groups with B broadcast"};
  constexpr std::array kComputes{"ordinary", "K split over cores", "zero fill"};
  constexpr std::array kResidents{"none", "A", "B", "both"};
  constexpr std::array kFixpipes{"straight to memory", "through one vector core",
                                 "through two vector cores"};
  const auto strategy = key.strategy();
  Record fields{{"tiling_key", key.encode()},
                {"hex", concat("0x", std::hex, key.encode())},
                {"strategy", std::string(strategy ? name(*strategy)
                                                  : "none: the 950 planner never gives this key")},
                {"trans_a", std::int64_t{key.trans_a}},
                {"trans_b", std::int64_t{key.trans_b}}};
  const auto add = [&](const std::string& field, auto value, const auto& meanings) {
    fields.push_back({field, static_cast<std::int64_t>(value)});
    fields.push_back({field + "_meaning", pick(value, meanings)});
  };
  add("api", key.api, kApis);
  add("batch_mode", key.batch_mode, kBatchModes);
  add("compute", key.compute, kComputes);
  add("resident", key.resident, kResidents);
  add("fixpipe", key.fixpipe, kFixpipes);
  return fields;
}

}  // namespace batchmm::report
