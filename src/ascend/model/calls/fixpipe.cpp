// The way out of L0C: fractals of sums become rows, in GM or in the vector cores' UB.
#include "ascend/model/calls/call.hpp"
#include "batchmm/ascend_model/ascendc_cube.hpp"

namespace batchmm::ascend::model {
namespace {

using Params = AscendC::FixpipeParamsArch3510<>;

enum DualMode { kSingle, kSplitRows, kSplitColumns };

// The part of the sums that goes to one destination.
struct Part {
  Operand target;
  std::int64_t first_row, first_column;
};

struct Drain {
  void operator()(const Part& part) const {
    const Region& rows = part.target.region;
    const std::int64_t count = rows.run / size_of(dtype);
    Values values(count);
    rows.for_each_position([&](std::int64_t row, std::int64_t matrix, std::int64_t /*outer*/) {
      for (std::int64_t column = 0; column < count; column += kCube) {
        const std::int64_t strip =
            source.region.start_of((part.first_column + column) / kCube, matrix, 0);
        source.memory->load(strip + (part.first_row + row) * kSumRowBytes, DType::f32, values,
                            column, std::min(kCube, count - column));
      }
      if (!controls.passes_infinities) saturate(values.numbers, dtype);
      store_result(*part.target.memory, rows.start_of(row, matrix, 0), dtype, values, count,
                   controls.atomic_add && part.target.buffer != nullptr);
    });
  }

  Operand source;
  DType dtype;
  Controls controls;
};

Region rows_of(const Params& params, std::int64_t rows, std::int64_t columns, std::int64_t size) {
  return {
      0,
      columns * size,
      {{{rows, params.dstStride * size}, {params.params.ndNum, params.params.dstNdStride * size}}}};
}

Instruction& to_gm(const Call& call, const Place& to, const Params& params, const Drain& drain) {
  call.require_range("dualDstCtl", params.dualDstCtl, kSingle, kSingle);
  if (drain.controls.atomic_add && drain.dtype != DType::f32)
    call.fault(kOutOfRange, "writes ", name(drain.dtype), " while atomic adds of f32 are on");
  const Operand target =
      call.operand("destination", to, Space::gm, 1,
                   rows_of(params, params.mSize, params.nSize, to.element_bytes));
  Instruction& instruction = call.write(Pipe::fixpipe, Path::l0c_to_gm, target,
                                        call.machine.costs.fixpipe_to_gm(target.rows()));
  call.compute(instruction, {drain.source.read(), target.write(drain.controls.atomic_add)}, [=] {
    drain({target, 0, 0});
  });
  return instruction;
}

Instruction& to_ub(const Call& call, const Place& to, const Params& params, const Drain& drain) {
  if (call.caller.launch.kind != KernelKind::mix)
    call.fault(kOutOfRange, "needs a mixed kernel to reach UB");
  const int mode = params.dualDstCtl;
  const std::int64_t size = to.element_bytes;
  call.require_range("dualDstCtl", mode, kSingle,
                     drain.dtype == DType::f32 ? kSplitColumns : kSingle);
  call.require_multiple("mSize", params.mSize, mode == kSplitRows ? 2 : 1);
  call.require_multiple("nSize", params.nSize,
                        mode == kSplitColumns ? 2 * kCube : kBlockBytes / size);
  call.require_multiple("dstStride", params.dstStride, kBlockBytes / size);
  call.require_multiple("dstNdStride", params.params.dstNdStride, kBlockBytes / size);

  const std::int64_t rows = params.mSize / (mode == kSplitRows ? 2 : 1);
  const std::int64_t columns = params.nSize / (mode == kSplitColumns ? 2 : 1);
  const auto target = [&](int vector_core) {
    return call.operand("destination", to, Space::ub, kBlockBytes,
                        rows_of(params, rows, columns, size),
                        call.caller.launch.core_at(call.caller.group, 1 + vector_core));
  };
  const Part first{target(mode == kSingle && params.subBlockId ? 1 : 0), 0, 0};
  Instruction& instruction =
      call.work(Pipe::fixpipe, Costs::drain(first.target.rows(), Costs::kFixpipeToUbRate),
                Costs::kL0LoadLatency, Path::l0c_to_ub,
                first.target.region.bytes() * (mode == kSingle ? 1 : 2));
  if (mode == kSingle) {
    call.compute(instruction, {drain.source.read(), first.target.write()}, [=] { drain(first); });
    return instruction;
  }
  const Part second{target(1), params.mSize - rows, params.nSize - columns};
  call.compute(instruction, {drain.source.read(), first.target.write(), second.target.write()},
               [=] {
                 drain(first);
                 drain(second);
               });
  return instruction;
}

}  // namespace

void fixpipe(const Place& to, const Place& from, DType dtype, const Params& params, Site site) {
  constexpr std::int64_t kMaxColumns = 4095;
  const Call call("Fixpipe", site);
  if (params.mSize == 0 || params.nSize == 0 || params.params.ndNum == 0) return;
  call.require_range("nSize", params.nSize, 0, kMaxColumns);
  call.require_range("dstStride", params.dstStride, 1, UINT32_MAX);
  if (params.unitFlag != 0) call.require_range("unitFlag", params.unitFlag, 2, 3);
  const QuantMode_t conversion = dtype == DType::f32   ? NoQuant
                                 : dtype == DType::f16 ? F322F16
                                                       : F322BF16;
  if (params.quantPre != conversion)
    call.fault(kOutOfRange, "has a quantPre that does not give ", name(dtype));

  const Operand source =
      call.operand("source", from, Space::l0c, kSumRowBytes,
                   {0,
                    params.mSize * kSumRowBytes,
                    {{{ceil_div(params.nSize, kCube), params.srcStride * kSumRowBytes},
                      {params.params.ndNum, params.params.srcNdStride * kSumRowBytes}}}});
  const Drain drain{source, dtype, call.caller.controls};
  Instruction& instruction =
      to.space == Space::gm ? to_gm(call, to, params, drain) : to_ub(call, to, params, drain);
  instruction.unit_flag = params.unitFlag;
  instruction.units = source.region;
}

}  // namespace batchmm::ascend::model
