#include <iomanip>
#include <utility>

#include "ascend/run/program.hpp"
#include "ascend/schedule.hpp"
#include "ascend/usage.hpp"
#include "report/ascend_plan.hpp"
#include "report/common.hpp"

namespace batchmm::report {
namespace {

using ascend::Form;

std::string describe_operation(const ascend::Plan& plan) {
  const ascend::Operation& op = plan.operation;
  std::string text = concat("batch ", op.batches);
  if (!op.paired()) {
    text += concat(" (A ", to_string(Dims(op.a_levels)), ", B ", to_string(Dims(op.b_levels)), ")");
  }
  text += concat(", M ", op.m, ", N ", op.n, ", K ", op.k);
  if (op.folded_batches > 1)
    text += concat(", with A's ", op.folded_batches, " batches folded into M");
  if (op.element_bytes == 4 && !op.strict()) text += ", HF32";
  if (plan.chip.is_reserved()) text += concat(", shift ", op.shift());
  if (op.options.legacy_api) text += ", legacy API";
  if (op.options.determinism > 0) text += concat(", determinism level ", op.options.determinism);
  if (op.options.b_nz) text += ", B in NZ";
  if (op.a_is_view()) text += ", A an interleaved view";
  if (op.b_is_view()) text += ", B an interleaved view";
  return text;
}

std::string describe_buffers(const ascend::Plan& plan) {
  std::string text;
  for (const ascend::BufferUse& use : buffer_use(plan)) {
    if (use.name == "BT" && use.bytes == 0) continue;
    const double share = static_cast<double>(use.bytes) / static_cast<double>(use.capacity);
    text += line(text.empty() ? "buffers" : "",
                 concat(std::left, std::setw(4), use.name, std::right, std::setw(5), percent(share),
                        std::setw(8), use.bytes, " of ", use.capacity, " bytes",
                        use.fits() ? "" : ": CANN's plan does not fit, so the kernel takes less"));
  }
  return text;
}

std::string describe_cores(const ascend::Plan& plan) {
  const ascend::Schedule schedule(plan);
  const bool splits_k = plan.tiling.k_splits.has_value();
  std::string work;
  if (schedule.has_tiles()) {
    work = concat(schedule.row_tiles, "x", schedule.column_tiles, " tiles in each batch");
    if (splits_k) work += concat(", K in ", schedule.tail_pieces, " slices");
  } else {
    work = concat("groups of ", schedule.group, plan.tiling.zero_elems ? " elements" : " batches");
  }
  std::string tail = concat(
      schedule.rounds == 1 ? "the only round" : concat("the last of ", schedule.rounds, " rounds"),
      " uses ", schedule.tail_cores, " of ", schedule.cores, " cores");
  if (!splits_k && schedule.tail_pieces > 1)
    tail += concat(", each tile cut in ", schedule.tail_pieces);
  return line("cores",
              concat(plan.tiling.cores, plan.uses_cube() ? " cube" : " vector",
                     " cores launched on ", work, "; core use ", percent(schedule.core_use))) +
         line("tail", tail);
}

std::string describe_bound(const ascend::Plan& plan) {
  const ascend::Roofline roofline(plan);
  return line("bound",
              concat(roofline.compute_bound() ? "compute" : "memory",
                     ": at peak rates, a predicted ", std::setprecision(3), roofline.compute_us,
                     " us on the cubes and ", roofline.memory_us, " us from memory"));
}

std::string describe_surroundings(const ascend::Plan& plan) {
  const ascend::Operation& op = plan.operation;
  std::string text;
  const auto note = [&](bool applies, std::string_view remark) {
    if (applies) text += line(text.empty() ? "note" : "", remark);
  };
  note(op.copies_a(), "the chip cannot read A's strides; this is the plan for a dense copy");
  note(op.b_form == Form::strided,
       "the chip cannot read B's strides; this is the plan for a dense copy");
  note(op.vector_epilogue,
       "the operator gives f32 here; the epilogue sums, scales, adds and rounds once");
  note(op.options.b_nz && op.element_bytes == 4,
       "CANN's planner lets f32 in NZ through, but offers NZ only for 16-bit types");
  note(aclnn_operator(plan) == "MatMulV3",
       "an aclnn call would go to MatMulV3, as B has one batch; this is the graph operator's plan");
  note(op.c_form == Form::strided && !op.vector_epilogue,
       "the chip cannot write C's strides; this is the plan for a dense copy");
  const bool general =
      plan.choice.strategy == Strategy::asw_basic || plan.choice.strategy == Strategy::base;
  note(general && plan.tiling.key.api != ascend::Api::tensor && !plan.chip.is_reserved(),
       "this is the fallback kernel, for the legacy API, two interleaved views, or plain fp32 with "
       "K above 1024");
  note(op.k == 0 && (op.options.b_nz || plan.chip.is_reserved()),
       "CANN passes over k_zero here, and may divide by zero; batchmm does not");
  note(plan.tiling.zero_elems > UINT32_MAX,
       "CANN keeps zero_elems in 32 bits, and would clear too few; batchmm does not");
  note(aclnn_operator(plan) == "none",
       "an aclnn call with an empty operand never reaches the planner");
  note(aclnn_operator(plan) == "BatchMatMulV3" && op.k == 1,
       "aclnn sends some calls with K = 1 to other operators; this is the graph operator's plan");
  return text;
}

}  // namespace

std::string describe_chip(const ascend::Chip& chip) {
  return line("target", concat(printable(chip.name), ": ", chip.cube_cores, " cube and ",
                               chip.vector_cores, " vector cores at ", chip.clock_mhz, " MHz, L2 ",
                               chip.l2_bytes >> 20, " MiB")) +
         (chip.note.empty() ? "" : line("", printable(chip.note)));
}

std::string describe_tiling(const ascend::Plan& plan) {
  constexpr std::size_t kWidth = 84;
  std::string text;
  std::string row;
  const auto end_row = [&] { text += line(text.empty() ? "tiling" : "", std::exchange(row, "")); };
  for (const auto& [field, member] : ascend::kTilingFields) {
    if (!(plan.tiling.*member)) continue;
    const std::string item = concat(field, ' ', *(plan.tiling.*member));
    if (row.size() + item.size() > kWidth) end_row();
    row.append(row.empty() ? "" : ", ").append(item);
  }
  end_row();
  if (!plan.overrides.empty())
    text += line("set", concat(describe(plan.overrides), "; so this is not CANN's plan"));
  const std::int64_t key = plan.tiling.key.encode();
  const bool through_vectors = plan.tiling.key.fixpipe != ascend::Fixpipe::to_memory;
  return line("key", concat(key, " (0x", std::hex, key, "): ", describe(plan.tiling.key.api),
                            through_vectors ? "; results leave through two vector cores" : "")) +
         text;
}

std::string describe(const ascend::Overrides& overrides) {
  std::string text;
  for (const Field& field : overrides.record())
    text += concat(text.empty() ? "" : " ", field.name, '=', std::get<std::int64_t>(field.value));
  return text;
}

std::string list_steps(const Problem& problem, const ascend::Plan& plan) {
  std::string text;
  for (const std::string& step : step_names(problem, plan))
    text.append(text.empty() ? "" : ", ").append(step);
  return text;
}

std::string explain(const Problem& problem, const ascend::Plan& plan) {
  return line("problem", describe(problem)) + line("as", describe_operation(plan)) +
         describe_chip(plan.chip) + explain(plan.choice) + describe_tiling(plan) +
         describe_buffers(plan) + describe_cores(plan) + line("steps", list_steps(problem, plan)) +
         describe_bound(plan) + describe_surroundings(plan);
}

}  // namespace batchmm::report
