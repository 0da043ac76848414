// The calls that move data into and out of a core's buffers.
#include "ascend/model/calls/call.hpp"
#include "batchmm/ascend_model/ascendc_vector.hpp"

namespace batchmm::ascend::model {
namespace {

constexpr std::int64_t kMaxStrideBytes = (std::int64_t{1} << 40) - 1;

// For two regions with the same loops.
void copy_runs(const Operand& to, const Operand& from) {
  from.region.for_each_position([&](auto... position) {
    to.memory->copy(to.region.start_of(position...), *from.memory,
                    from.region.start_of(position...), from.region.run);
  });
}

Region blocks(std::int64_t count, std::int64_t bytes, std::int64_t gap_bytes) {
  return {0, bytes, {{{count, bytes + gap_bytes}}}};
}

// Rows go a few at a time, since one row's pieces lie far apart in the target.
void rows_to_fractals(const Operand& to, const Operand& from) {
  const std::int64_t rows = from.region.loops[0].count;
  const std::int64_t whole = from.region.run / kBlockBytes;
  const std::int64_t rest = from.region.run % kBlockBytes;
  for (std::int64_t matrix = 0; matrix < from.region.loops[1].count; ++matrix) {
    for (std::int64_t first = 0; first < rows; first += kCube) {
      const std::int64_t end = std::min(rows, first + kCube);
      const auto copy_strip = [&](std::int64_t strip, auto bytes) {
        for (std::int64_t row = first; row < end; ++row) {
          const std::int64_t at = to.region.start_of(row, strip, matrix);
          if (bytes < kBlockBytes) to.memory->clear(at, kBlockBytes, 0);
          to.memory->copy(at, *from.memory,
                          from.region.start_of(row, matrix, 0) + strip * kBlockBytes, bytes);
        }
      };
      for (std::int64_t strip = 0; strip < whole; ++strip)
        copy_strip(strip, std::integral_constant<std::int64_t, kBlockBytes>());
      if (rest > 0) copy_strip(whole, rest);
    }
  }
}

// Element (row, column) of the source becomes element (column, row), both in fractals.
void transpose_fractals(const Operand& to, const Operand& from, std::int64_t element_bytes) {
  const std::int64_t square_bytes = kBlockBytes / element_bytes * kBlockBytes;
  for (std::int64_t strip = 0; strip < from.region.loops[0].count; ++strip) {
    for (std::int64_t square = 0; square < from.region.run / square_bytes; ++square) {
      to.memory->transpose(to.region.start_of(square, 0, 0) + strip * square_bytes, *from.memory,
                           from.region.start_of(strip, 0, 0) + square * square_bytes,
                           element_bytes);
    }
  }
}

// Sets each run to `element` over and over, or without one to unwritten bytes.
void fill_runs(const Operand& to, const std::string& element) {
  to.region.for_each_stretch([&](std::int64_t first, std::int64_t end) {
    to.memory->clear(first, end - first, element.empty() ? taint_of(Space::ub) : 0);
    for (; !element.empty() && first < end; first += std::ssize(element))
      element.copy(to.memory->bytes() + first, element.size());
  });
}

void copy_to_ub(const Call& call, const Place& to, const Place& from,
                const AscendC::DataCopyExtParams& params, const Padding& padding) {
  const std::int64_t size = from.element_bytes;
  call.require_range("srcStride", params.srcStride, -std::int64_t{params.blockLen},
                     kMaxStrideBytes);
  call.require_range("dstStride", params.dstStride, 0, UINT16_MAX);
  call.require_range("leftPadding", padding.left, 0, kBlockBytes / size);
  call.require_range("rightPadding", padding.right, 0, kBlockBytes / size);
  const std::int64_t asked = (padding.left + padding.right) * size;
  const Operand source = call.operand("source", from, Space::gm, 1,
                                      blocks(params.blockCount, params.blockLen, params.srcStride));
  const Operand target =
      call.operand("destination", to, Space::ub, kBlockBytes,
                   blocks(params.blockCount, round_up(params.blockLen + asked, kBlockBytes),
                          params.dstStride * kBlockBytes));
  const std::string element(static_cast<const char*>(padding.value ? padding.value : ""),
                            padding.value && asked > 0 ? size : 0);
  Operand inside = target;
  inside.region.start += padding.left * size;
  Instruction& instruction = call.read(Path::gm_to_ub, source, params.blockCount);
  call.compute(instruction, {source.read(), target.write()}, [=] {
    if (target.region.run > source.region.run) fill_runs(target, element);
    copy_runs(inside, source);
  });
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
  call.compute(instruction, {source.read(), target.write(adds)}, [=] {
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

// Between GM and the calling core's L1 or UB.
void copy_whole_blocks(const Call& call, const Place& to, const Place& from,
                       const AscendC::DataCopyParams& params) {
  if (params.blockCount == 0 || params.blockLen == 0) return;
  call.require_range("blockCount", params.blockCount, 0, kMaxTransferBlocks);
  const std::uint32_t bytes = params.blockLen * kBlockBytes;
  if (to.space == Space::gm) {
    return copy_from_ub(call, to, from,
                        {params.blockCount, bytes, params.srcGap, params.dstGap * kBlockBytes});
  }
  const bool to_l1 = call.core.is_cube;
  const Operand source = call.operand(
      "source", from, Space::gm, 1, blocks(params.blockCount, bytes, params.srcGap * kBlockBytes));
  const Operand target =
      call.operand("destination", to, to_l1 ? Space::l1 : Space::ub, kBlockBytes,
                   blocks(params.blockCount, bytes, params.dstGap * kBlockBytes));
  call.compute(call.read(to_l1 ? Path::gm_to_l1 : Path::gm_to_ub, source),
               {source.read(), target.write()}, [=] { copy_runs(target, source); });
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
  call.require_range("ndNum", params.ndNum, 0, kMaxTransferBlocks);
  call.require_range("nValue", params.nValue, 0, kMaxNzRows);
  call.require_range("srcDValue", row_stride, 1, kMaxStrideBytes / size);
  call.require_range("srcNdMatrixStride", matrix_stride, 0, kMaxStrideBytes / size);
  call.require_range("dstNzC0Stride", params.dstNzC0Stride, 1, kMaxNzRows);
  call.require_range("dstNzNStride", params.dstNzNStride, 1, kMaxNzRows);
  call.require_range("dstNzMatrixStride", params.dstNzMatrixStride, 0, kMaxNzMatrixBytes / size);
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
  call.compute(instruction, {source.read(), target.write()},
               [=] { rows_to_fractals(target, source); });
}

void copy_blocks(const Place& to, const Place& from, const AscendC::DataCopyParams& params,
                 Site site) {
  copy_whole_blocks(Call("DataCopy", site), to, from, params);
}

void copy_elements(const Place& to, const Place& from, std::int64_t count, Site site) {
  const Call call("DataCopy", site);
  call.require_range("count", count, 0, UINT16_MAX * kBlockBytes / from.element_bytes);
  copy_whole_blocks(
      call, to, from,
      {.blockLen = static_cast<std::uint16_t>(count * from.element_bytes / kBlockBytes)});
}

void copy_bias(const Place& to, const Place& from, DType dtype,
               const AscendC::DataCopyParams& params, Site site) {
  const Call call("DataCopy", site);
  if (params.blockCount == 0 || params.blockLen == 0) return;
  call.require_range("blockCount", params.blockCount, 0, kMaxTransferBlocks);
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
  const Call call("LoadData", site);
  if (params.mStep == 0 || params.kStep == 0) return;
  call.require_range("mStep", params.mStep, 0, kMaxLoadSteps);
  call.require_range("kStep", params.kStep, 0, kMaxLoadSteps);
  call.require_range("srcStride", params.srcStride, 0, UINT16_MAX);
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
  call.compute(instruction, {source.read(), target.write()},
               [=, turns = params.ifTranspose, size = from.element_bytes] {
                 turns ? transpose_fractals(target, source, size) : copy_runs(target, source);
               });
}

void copy_padded(const Place& to, const Place& from, const AscendC::DataCopyExtParams& params,
                 const Padding& padding, Site site) {
  const Call call("DataCopyPad", site);
  if (params.blockCount == 0 || params.blockLen == 0) return;
  if (call.core.is_cube) call.fault(kOutOfRange, "cannot reach UB");
  call.require_range("blockCount", params.blockCount, 0, kMaxTransferBlocks);
  call.require_range("blockLen", params.blockLen, 0, kMaxTransferRowBytes);
  call.require_multiple("blockLen", params.blockLen, from.element_bytes);
  from.space == Space::gm ? copy_to_ub(call, to, from, params, padding)
                          : copy_from_ub(call, to, from, params);
}

}  // namespace batchmm::ascend::model
