// The calls that move data into and out of a core's buffers.
#include "ascend/model/calls/call.hpp"
#include "batchmm/ascend_model/ascendc_vector.hpp"

namespace batchmm::ascend::model {
namespace {

constexpr std::int64_t kMaxBlocks = 4095;
constexpr std::int64_t kMaxRows = 16384;
constexpr std::int64_t kMaxStrideBytes = (std::int64_t{1} << 40) - 1;
constexpr std::int64_t kFractalBytes = kCube * kBlockBytes;

// For two regions with the same loops. Where the target's runs are the longer, `fill` ends them.
void copy_runs(const Operand& to, const Operand& from, Taint fill = 0) {
  const std::int64_t bytes = std::min(to.region.run, from.region.run);
  to.region.for_each_position([&](auto... position) {
    const std::int64_t at = to.region.start_of(position...);
    to.memory->copy(at, *from.memory, from.region.start_of(position...), bytes);
    if (bytes < to.region.run) to.memory->clear(at + bytes, to.region.run - bytes, fill);
  });
}

Region blocks(std::int64_t count, std::int64_t bytes, std::int64_t gap_bytes) {
  return {0, bytes, {{{count, bytes + gap_bytes}}}};
}

// Element (row, column) of the source becomes element (column, row), both in fractals.
template <std::int64_t ElementBytes>
void transpose_fractals(const Operand& to, const Operand& from) {
  constexpr std::int64_t kWidth = kBlockBytes / ElementBytes;
  const std::int64_t rows = from.region.run / kBlockBytes;
  for (std::int64_t strip = 0; strip < from.region.loops[0].count; ++strip) {
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::int64_t source = from.region.start_of(strip, 0, 0) + row * kBlockBytes;
      const std::int64_t target = to.region.start_of(row / kWidth, 0, 0) +
                                  strip * kWidth * kBlockBytes + row % kWidth * ElementBytes;
      for (std::int64_t column = 0; column < kWidth; ++column) {
        to.memory->copy(target + column * kBlockBytes, *from.memory, source + column * ElementBytes,
                        ElementBytes);
      }
    }
  }
}

void copy_to_ub(const Call& call, const Place& to, const Place& from,
                const AscendC::DataCopyExtParams& params) {
  call.require_range("srcStride", params.srcStride, -std::int64_t{params.blockLen},
                     kMaxStrideBytes);
  call.require_range("dstStride", params.dstStride, 0, UINT16_MAX);
  const Operand source = call.operand("source", from, Space::gm, 1,
                                      blocks(params.blockCount, params.blockLen, params.srcStride));
  const Operand target =
      call.operand("destination", to, Space::ub, kBlockBytes,
                   blocks(params.blockCount, round_up(params.blockLen, kBlockBytes),
                          params.dstStride * kBlockBytes));
  call.compute(call.read(Path::gm_to_ub, source, params.blockCount),
               {source.read(), target.write()},
               [=] { copy_runs(target, source, taint_of(Space::ub)); });
}

void copy_from_ub(const Call& call, const Place& to, const Place& from,
                  const AscendC::DataCopyExtParams& params) {
  call.require_range("srcStride", params.srcStride, 0, UINT16_MAX);
  call.require_range("dstStride", params.dstStride, 0, kMaxStrideBytes);
  const bool adds = call.caller.controls.atomic_add;
  if (adds) call.require_multiple("blockLen", params.blockLen, kSumBytes);
  const std::int64_t padding = round_up(params.blockLen, kBlockBytes) - params.blockLen;
  const Operand source = call.operand(
      "source", from, Space::ub, kBlockBytes,
      blocks(params.blockCount, params.blockLen, padding + params.srcStride * kBlockBytes));
  const Operand target = call.operand("destination", to, Space::gm, 1,
                                      blocks(params.blockCount, params.blockLen, params.dstStride));
  Instruction& instruction =
      call.write(Pipe::mte3, Path::ub_to_gm, target, Costs::ub_store(target.rows()));
  call.compute(instruction, {source.read(), target.write()}, [=] {
    if (!adds) return copy_runs(target, source);
    const std::int64_t count = source.region.run / kSumBytes;
    Values values(count);
    source.region.for_each_position([&](auto... position) {
      source.memory->load(source.region.start_of(position...), DType::f32, values, 0, count);
      store_result(*target.memory, target.region.start_of(position...), DType::f32, values, count,
                   true);
    });
  });
}

}  // namespace

void copy_nd_to_nz(const Place& to, const Place& from, const AscendC::Nd2NzParams& params,
                   Site site) {
  const Call call("DataCopy", site);
  if (params.ndNum == 0 || params.nValue == 0 || params.dValue == 0) return;
  if (!call.core.is_cube) call.fault(kOutOfRange, "cannot write L1");
  const std::int64_t size = from.element_bytes;
  const auto row_stride = static_cast<std::int64_t>(params.srcDValue);
  const auto matrix_stride = static_cast<std::int64_t>(params.srcNdMatrixStride);
  call.require_range("ndNum", params.ndNum, 0, kMaxBlocks);
  call.require_range("nValue", params.nValue, 0, kMaxRows);
  call.require_range("srcDValue", row_stride, 1, kMaxStrideBytes / size);
  call.require_range("srcNdMatrixStride", matrix_stride, 0, kMaxStrideBytes / size);
  call.require_range("dstNzC0Stride", params.dstNzC0Stride, 1, kMaxRows);
  call.require_range("dstNzNStride", params.dstNzNStride, 1, kMaxRows);
  call.require_range("dstNzMatrixStride", params.dstNzMatrixStride, 0,
                     UINT16_MAX * kBlockBytes / size);
  call.require_multiple("dstNzMatrixStride", params.dstNzMatrixStride, kBlockBytes / size);

  const std::int64_t row_bytes = params.dValue * size;
  const Operand source = call.operand(
      "source", from, Space::gm, 1,
      {0, row_bytes, {{{params.nValue, row_stride * size}, {params.ndNum, matrix_stride * size}}}});
  const Operand target =
      call.operand("destination", to, Space::l1, kBlockBytes,
                   {0,
                    kBlockBytes,
                    {{{params.nValue, params.dstNzNStride * kBlockBytes},
                      {ceil_div(row_bytes, kBlockBytes), params.dstNzC0Stride * kBlockBytes},
                      {params.ndNum, params.dstNzMatrixStride * size}}}});
  Instruction& instruction = call.read(Path::gm_to_l1, source, source.rows().count);
  call.compute(instruction, {source.read(), target.write()}, [=] {
    source.region.for_each_position([&](std::int64_t row, std::int64_t matrix, std::int64_t) {
      const std::int64_t first = source.region.start_of(row, matrix, 0);
      const std::int64_t whole = row_bytes / kBlockBytes;
      for (std::int64_t strip = 0; strip < whole; ++strip) {
        target.memory->copy(target.region.start_of(row, strip, matrix), *source.memory,
                            first + strip * kBlockBytes, kBlockBytes);
      }
      if (row_bytes % kBlockBytes == 0) return;
      const std::int64_t last = target.region.start_of(row, whole, matrix);
      target.memory->clear(last, kBlockBytes, 0);
      target.memory->copy(last, *source.memory, first + whole * kBlockBytes,
                          row_bytes % kBlockBytes);
    });
  });
}

void copy_blocks(const Place& to, const Place& from, const AscendC::DataCopyParams& params,
                 Site site) {
  const Call call("DataCopy", site);
  if (params.blockCount == 0 || params.blockLen == 0) return;
  call.require_range("blockCount", params.blockCount, 0, kMaxBlocks);
  const std::int64_t bytes = params.blockLen * kBlockBytes;
  const bool to_l1 = call.core.is_cube;
  const Operand source = call.operand(
      "source", from, Space::gm, 1, blocks(params.blockCount, bytes, params.srcGap * kBlockBytes));
  const Operand target =
      call.operand("destination", to, to_l1 ? Space::l1 : Space::ub, kBlockBytes,
                   blocks(params.blockCount, bytes, params.dstGap * kBlockBytes));
  call.compute(call.read(to_l1 ? Path::gm_to_l1 : Path::gm_to_ub, source),
               {source.read(), target.write()}, [=] { copy_runs(target, source); });
}

void copy_bias(const Place& to, const Place& from, DType dtype,
               const AscendC::DataCopyParams& params, Site site) {
  const Call call("DataCopy", site);
  if (params.blockCount == 0 || params.blockLen == 0) return;
  call.require_range("blockCount", params.blockCount, 0, kMaxBlocks);
  call.require_multiple("blockLen", params.blockLen, 2);
  const std::int64_t bytes = params.blockLen * kBlockBytes;
  const std::int64_t count = bytes / size_of(dtype);
  const Operand source =
      call.operand("source", from, Space::l1, kBlockBytes,
                   blocks(params.blockCount, bytes, params.srcGap * kBlockBytes));
  const Operand target =
      call.operand("destination", to, Space::bias_table, 2 * kBlockBytes,
                   blocks(params.blockCount, count * kSumBytes, params.dstGap * kBlockBytes));
  const std::int64_t total = source.region.bytes();
  Instruction& instruction =
      call.work(Pipe::mte1, static_cast<double>(total) / Costs::kBiasLoadRate,
                Costs::kL0LoadLatency, Path::l1_to_bt, total);
  call.compute(instruction, {source.read(), target.write()}, [=] {
    Values values(count);
    source.region.for_each_position([&](auto... position) {
      source.memory->load(source.region.start_of(position...), dtype, values, 0, count);
      target.memory->store(target.region.start_of(position...), DType::f32, values, 0, count);
    });
  });
}

void load_fractals(const Place& to, const Place& from, const AscendC::LoadData2DParamsV2& params,
                   Site site) {
  constexpr std::int64_t kMaxStep = 255;
  const Call call("LoadData", site);
  if (params.mStep == 0 || params.kStep == 0) return;
  call.require_range("mStep", params.mStep, 0, kMaxStep);
  call.require_range("kStep", params.kStep, 0, kMaxStep);
  call.require_range("srcStride", params.srcStride, 0, INT32_MAX);
  // A fractal of 32-bit elements is half as wide as it is high, so they are transposed in pairs.
  const std::int64_t pair = from.element_bytes / 2;
  if (params.ifTranspose) call.require_multiple("kStep", params.kStep, pair);

  const std::int64_t first =
      std::int64_t{params.kStartPosition} * params.srcStride + params.mStartPosition;
  const Operand source = call.operand("source", from, Space::l1, kBlockBytes,
                                      {first * kFractalBytes,
                                       params.mStep * kFractalBytes,
                                       {{{params.kStep, params.srcStride * kFractalBytes}}}});
  const std::int64_t height = params.ifTranspose ? params.kStep / pair : params.mStep;
  const std::int64_t strips = params.ifTranspose ? params.mStep * pair : params.kStep;
  const bool is_b = to.space == Space::l0b;
  const Operand target =
      call.operand("destination", to, is_b ? Space::l0b : Space::l0a, kFractalBytes,
                   {0, height * kFractalBytes, {{{strips, params.dstStride * kFractalBytes}}}});
  const std::int64_t bytes = source.region.bytes();
  Instruction& instruction =
      call.work(Pipe::mte1, static_cast<double>(bytes) / Costs::kL0LoadRate, Costs::kL0LoadLatency,
                is_b ? Path::l1_to_l0b : Path::l1_to_l0a, bytes);
  call.compute(instruction, {source.read(), target.write()}, [=, turns = params.ifTranspose] {
    if (!turns) return copy_runs(target, source);
    pair == 1 ? transpose_fractals<2>(target, source) : transpose_fractals<4>(target, source);
  });
}

void copy_padded(const Place& to, const Place& from, const AscendC::DataCopyExtParams& params,
                 Site site) {
  constexpr std::int64_t kMaxBlockBytes = (1 << 21) - 1;
  const Call call("DataCopyPad", site);
  if (params.blockCount == 0 || params.blockLen == 0) return;
  if (call.core.is_cube) call.fault(kOutOfRange, "cannot reach UB");
  call.require_range("blockCount", params.blockCount, 0, kMaxBlocks);
  call.require_range("blockLen", params.blockLen, 0, kMaxBlockBytes);
  call.require_multiple("blockLen", params.blockLen, from.element_bytes);
  from.space == Space::gm ? copy_to_ub(call, to, from, params)
                          : copy_from_ub(call, to, from, params);
}

}  // namespace batchmm::ascend::model
