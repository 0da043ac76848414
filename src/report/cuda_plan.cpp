#include "report/cuda_plan.hpp"

#include <array>

#include "plan/indexing.hpp"
#include "report/common.hpp"

namespace batchmm::report {
namespace {

using cuda::Kernel;

std::string kernel_name(const cuda::Plan& plan) {
  constexpr std::array kNames{"elementwise", "reduce",     "merged",    "thread_4x4",
                              "thread_8x4",  "warp_16x16", "warp_32x32"};
  return plan.blas ? "cublas" : kNames.at(static_cast<std::size_t>(plan.tiling.kernel));
}

std::string kib(std::int64_t bytes) { return concat(ceil_div(bytes, 1024), " KiB"); }

std::string explain_calls(const cuda::Plan& plan) {
  const cuda::BlasCalls& calls = *plan.blas;
  std::string text = line(
      "kernel",
      concat("cuBLAS, in ", calls.count(), " strided-batched call", calls.count() == 1 ? "" : "s",
             " of ", calls.product.inner_batch().extent, plan.tf32 ? "; it may use TF32" : ""));
  for (const Operand operand : {kA, kB}) {
    if (calls.gather.at(operand))
      text += line("before", concat(kOperandNames[operand], " is copied to strides that it takes"));
  }
  if (calls.fill) text += line("before", "the addend or the bias is put in C");
  if (calls.finish) text += line("after", "a pass applies the epilogue to its sums, and writes C");
  return text;
}

std::string describe_kernel(const cuda::Tiling& tiling, const cuda::UnitShape& unit) {
  if (tiling.kernel == Kernel::elementwise) {
    return tiling.source == cuda::Source::zero ? "the epilogue alone"
                                               : "each element of C is one product";
  }
  if (tiling.kernel == Kernel::merged) return "many matrices copied as one run of memory";
  return concat(unit.rows, "x", unit.columns, " of C for each ",
                tiling.uses_tensor_cores() ? "warp, on the tensor cores" : "thread",
                tiling.resident
                    ? concat("; ", kOperandNames[*tiling.resident], " stays in shared memory")
                    : "");
}

std::string explain_launch(const cuda::Plan& plan) {
  const cuda::Tiling& tiling = plan.tiling;
  const cuda::Geometry geometry(plan.product, tiling);
  std::string item = concat(tiling.rows, "x", tiling.columns, " of C");
  if (tiling.matrices > 1) item += concat(", ", tiling.matrices, " matrices at a time");
  if (geometry.steps > 1) item += concat(", K in chunks of ", tiling.chunk);
  if (tiling.slices > 1) item += concat(", each sum in ", tiling.slices, " slices");
  return line("kernel", describe_kernel(tiling, geometry.unit)) + line("item", item) +
         line("blocks", concat(geometry.blocks(plan.gpu), " for ", geometry.items, " items, with ",
                               kib(geometry.shared_bytes), " of shared memory each")) +
         (tiling.splits > 1
              ? line("after", concat("a pass adds K's ", tiling.splits, " splits in a fixed order"))
              : "");
}

}  // namespace

std::string explain(const Problem& problem, const cuda::Plan& plan) {
  const cuda::Gpu& gpu = plan.gpu;
  return line("problem", describe(problem)) + line("as", describe(plan.product)) +
         line("target",
              concat("cuda, ", gpu.name, gpu.device < 0 ? " (assumed; no GPU is in use)" : "", ", ",
                     gpu.multiprocessors, " multiprocessors")) +
         explain(plan.choice) + (plan.blas ? explain_calls(plan) : explain_launch(plan)) +
         (plan.workspace_bytes() > 0 ? line("workspace", kib(plan.workspace_bytes())) : "");
}

Record record(const Problem& problem, const cuda::Plan& plan) {
  using Value = decltype(Field::value);
  const cuda::Tiling& tiling = plan.tiling;
  const auto own = [&](const Value& value) { return plan.blas ? Value() : value; };
  const cuda::Geometry geometry(plan.product, tiling);
  Record fields = record(problem);
  fields.insert(fields.end(), {{"target", "cuda"},
                               {"gpu", std::string(plan.gpu.name)},
                               {"strategy", std::string(name(plan.choice.strategy))},
                               {"kernel", kernel_name(plan)}});
  append_record(fields, plan.product);
  fields.insert(
      fields.end(),
      {{"batch_block", own(tiling.matrices)},
       {"base_m", own(tiling.rows)},
       {"base_n", own(tiling.columns)},
       {"base_k", own(tiling.chunk)},
       {"k_slices", own(tiling.slices)},
       {"k_splits", own(tiling.splits)},
       {"resident", tiling.resident ? std::string(kOperandNames[*tiling.resident]) : Value()},
       {"blocks", own(geometry.blocks(plan.gpu))},
       {"shared_bytes", own(geometry.shared_bytes)},
       {"cublas_calls", plan.blas ? plan.blas->count() : 0},
       {"tf32", std::int64_t{plan.tf32}},
       {"sum_depth", plan.sum_depth()},
       {"workspace_bytes", plan.workspace_bytes()},
       {"declined", refusals(plan.choice)}});
  return fields;
}

Record record(const cuda::Gpu& gpu) {
  return {{"gpu", std::string(gpu.name)},
          {"present", std::int64_t{gpu.device >= 0}},
          {"capability", concat(gpu.capability / 10, '.', gpu.capability % 10)},
          {"multiprocessors", gpu.multiprocessors},
          {"shared_bytes", gpu.shared_bytes},
          {"l2_bytes", gpu.l2_bytes}};
}

}  // namespace batchmm::report
