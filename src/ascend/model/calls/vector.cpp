// The vector unit's arithmetic, all within UB.
#include "ascend/model/calls/call.hpp"
#include "batchmm/ascend_model/ascendc_vector.hpp"

namespace batchmm::ascend::model {
namespace {

constexpr std::int64_t kBlocksPerRepeat = kRegisterBytes / kBlockBytes;

class VectorCall : public Call {
 public:
  using Call::Call;

  [[nodiscard]] Operand in_ub(const char* role, const Place& tensor, const Region& region) const {
    return operand(role, tensor, Space::ub, kBlockBytes, region);
  }
  /// A count of 0 is not sure to do nothing on this chip.
  [[nodiscard]] Operand elements(const char* role, const Place& tensor, std::int64_t count) const {
    require_range("count", count, 1, INT32_MAX);
    return in_ub(role, tensor, {0, count * tensor.element_bytes});
  }
  [[nodiscard]] Instruction& registers(std::int64_t count) const {
    return work(Pipe::vector, static_cast<double>(count) + Costs::kVectorGap,
                Costs::kVectorLatency);
  }
  [[nodiscard]] Instruction& bytes(std::int64_t count) const {
    return registers(ceil_div(count, kRegisterBytes));
  }
  /// Of all arithmetic, only that on f16 obeys CTRL[48].
  [[nodiscard]] bool saturates(DType dtype) const {
    return dtype == DType::f16 && !caller.controls.passes_infinities;
  }
};

Values load(const Operand& operand, DType dtype) {
  const std::int64_t size = size_of(dtype);
  Values values(operand.region.bytes() / size);
  std::int64_t done = 0;
  operand.region.for_each_stretch([&](std::int64_t first, std::int64_t end) {
    operand.memory->load(first, dtype, values, done, (end - first) / size);
    done += (end - first) / size;
  });
  return values;
}

void store(const Operand& operand, DType dtype, Values values, bool saturates) {
  const std::int64_t size = size_of(dtype);
  if (saturates) saturate(values.numbers, dtype);
  std::int64_t done = 0;
  operand.region.for_each_stretch([&](std::int64_t first, std::int64_t end) {
    operand.memory->store(first, dtype, values, done, (end - first) / size);
    done += (end - first) / size;
  });
}

// f32 has over twice the digits of either 16-bit type, so rounding twice does no harm.
void combine_into(Arithmetic operation, const Operand& to, const Operand& x, const Operand& y,
                  DType dtype, bool saturates) {
  Values values = load(x, dtype);
  const Values others = load(y, dtype);
  for (std::size_t i = 0; i < values.numbers.size(); ++i) {
    float& number = values.numbers[i];
    number = operation == Arithmetic::add ? number + others.numbers[i] : number * others.numbers[i];
    values.taints[i] |= others.taints[i];
  }
  store(to, dtype, std::move(values), saturates);
}

}  // namespace

void duplicate(const Place& to, DType dtype, float value, std::int64_t count, Site site) {
  const VectorCall call("Duplicate", site);
  const Operand target = call.elements("destination", to, count);
  call.compute(call.bytes(target.region.run), {target.write()}, [=] {
    Values values(count);
    std::ranges::fill(values.numbers, value);
    store(target, dtype, std::move(values), false);
  });
}

void combine(Arithmetic operation, const Place& to, const Place& x, const Place& y, DType dtype,
             std::int64_t count, Site site) {
  const VectorCall call(operation == Arithmetic::add ? "Add" : "Mul", site);
  const Operand target = call.elements("destination", to, count);
  const Operand first = call.elements("first source", x, count);
  const Operand second = call.elements("second source", y, count);
  call.compute(call.bytes(target.region.run), {first.read(), second.read(), target.write()},
               [=, saturates = call.saturates(dtype)] {
                 combine_into(operation, target, first, second, dtype, saturates);
               });
}

void multiply_repeatedly(const Place& to, const Place& x, const Place& y, DType dtype,
                         std::int64_t mask, int repeats, const AscendC::BinaryRepeatParams& params,
                         Site site) {
  const VectorCall call("Mul", site);
  call.require_range("mask", mask, 1, kRegisterBytes / size_of(dtype));
  call.require_range("repeatTime", repeats, 1, UINT8_MAX);
  // The mask takes whole blocks, and then perhaps part of one.
  const std::int64_t bytes = mask * size_of(dtype);
  const std::int64_t whole = bytes / kBlockBytes;
  const auto parts = [&](const char* role, const Place& tensor, int block_stride,
                         int repeat_stride) {
    const Region::Loop again{repeats, repeat_stride * kBlockBytes};
    const Region blocks{0, kBlockBytes, {{{whole, block_stride * kBlockBytes}, again}}};
    const Region rest{whole * block_stride * kBlockBytes, bytes % kBlockBytes, {{again}}};
    return std::array{call.in_ub(role, tensor, whole > 0 ? blocks : Region{}),
                      call.in_ub(role, tensor, rest.run > 0 ? rest : Region{})};
  };
  const auto target = parts("destination", to, params.dstBlkStride, params.dstRepStride);
  const auto first = parts("first source", x, params.src0BlkStride, params.src0RepStride);
  const auto second = parts("second source", y, params.src1BlkStride, params.src1RepStride);
  call.compute(call.registers(repeats),
               {first[0].read(), first[1].read(), second[0].read(), second[1].read(),
                target[0].write(), target[1].write()},
               [=, saturates = call.saturates(dtype)] {
                 for (const int part : {0, 1}) {
                   combine_into(Arithmetic::multiply, target[part], first[part], second[part],
                                dtype, saturates);
                 }
               });
}

void scale(const Place& to, const Place& x, DType dtype, float factor, std::int64_t count,
           Site site) {
  const VectorCall call("Muls", site);
  const Operand target = call.elements("destination", to, count);
  const Operand source = call.elements("source", x, count);
  call.compute(call.bytes(target.region.run), {source.read(), target.write()},
               [=, saturates = call.saturates(dtype)] {
                 Values values = load(source, dtype);
                 for (float& number : values.numbers) number *= factor;
                 store(target, dtype, std::move(values), saturates);
               });
}

void cast(const Place& to, DType to_dtype, const Place& from, DType from_dtype,
          AscendC::RoundMode mode, std::int64_t count, Site site) {
  const VectorCall call("Cast", site);
  const bool narrows = from_dtype == DType::f32;
  if (mode == AscendC::RoundMode::CAST_NONE ? to_dtype == DType::bf16 : !narrows) {
    call.fault(kOutOfRange, "cannot use this round mode from ", name(from_dtype), " to ",
               name(to_dtype));
  }
  const Operand target = call.elements("destination", to, count);
  const Operand source = call.elements("source", from, count);
  call.compute(call.bytes(count * kSumBytes), {source.read(), target.write()},
               [=, saturates = narrows && !call.caller.controls.passes_infinities] {
                 store(target, to_dtype, load(source, from_dtype), saturates);
               });
}

void broadcast_to_blocks(const Place& to, const Place& from, int repeats,
                         const AscendC::BrcbRepeatParams& params, Site site) {
  const VectorCall call("Brcb", site);
  call.require_range("repeatTime", repeats, 1, UINT8_MAX);
  call.require_range("dstBlkStride", params.dstBlkStride, 1, UINT16_MAX);
  const std::int64_t size = from.element_bytes;
  const Operand source = call.elements("source", from, repeats * kBlocksPerRepeat);
  const Operand target = call.in_ub("destination", to,
                                    {0,
                                     kBlockBytes,
                                     {{{kBlocksPerRepeat, params.dstBlkStride * kBlockBytes},
                                       {repeats, params.dstRepStride * kBlockBytes}}}});
  call.compute(call.registers(repeats), {source.read(), target.write()}, [=] {
    target.region.for_each_position([&](std::int64_t block, std::int64_t repeat, std::int64_t) {
      const std::int64_t element = source.region.start + (repeat * kBlocksPerRepeat + block) * size;
      for (std::int64_t at = 0; at < kBlockBytes; at += size) {
        target.memory->copy(target.region.start_of(block, repeat, 0) + at, *source.memory, element,
                            size);
      }
    });
  });
}

}  // namespace batchmm::ascend::model
