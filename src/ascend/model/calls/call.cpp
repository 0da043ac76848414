#include "ascend/model/calls/call.hpp"

namespace batchmm::ascend::model {
namespace {

Rows rows_of(const Region& region) {
  std::int64_t starts = region.start;
  for (const Region::Loop& loop : region.loops) starts |= loop.count > 1 ? loop.stride : 0;
  return {static_cast<double>(region.runs()), region.run, starts};
}

}  // namespace

Rows Operand::rows() const { return rows_of(region); }

Operand Call::operand(const char* role, const Place& tensor, Space space, std::int64_t alignment,
                      Region region, Core* owner) const {
  if (tensor.space != space)
    fault(kOutOfRange, "needs its ", role, " in ", name(space), ", not in ", name(tensor.space));
  GlobalBuffer* buffer = space == Space::gm ? machine.memory.find(tensor.start) : nullptr;
  if (space == Space::gm && buffer == nullptr)
    fault(kOverrun, "has its ", role, " at an address that the device did not give out");
  const std::int64_t base = buffer ? buffer->address : 0;
  const auto buffer_name = [&] { return buffer ? buffer->name.c_str() : name(space); };
  const std::int64_t offset = tensor.start - base;
  // Every alignment is a power of two.
  if ((offset & (alignment - 1)) != 0) {
    fault(kMisaligned, "has its ", role, " at byte ", offset, " of ", buffer_name(),
          ", which is no multiple of ", alignment);
  }
  region.start += offset;
  const std::int64_t end = region.end();
  const std::int64_t capacity = buffer ? buffer->bytes : caller.capacity(space);
  if (region.start < 0 || end > std::min(capacity, tensor.end - base)) {
    const bool within_buffer = region.start >= 0 && end <= capacity;
    fault(kOverrun, "has its ", role, " in bytes ", region.start, " to ", end, " of ",
          buffer_name(), within_buffer ? ", but the tensor ends at " : ", which holds ",
          within_buffer ? tensor.end - base : capacity);
  }
  Memory* memory = nullptr;
  if (machine.options.moves_data)
    memory = buffer ? &*buffer->memory : &(owner ? *owner : caller).memory(space);
  return {memory, region, buffer, tensor.bypasses_l2};
}

Instruction& Call::work(Pipe pipe, double cycles, double latency, Path path,
                        std::int64_t bytes) const {
  Instruction& instruction = caller.append(Instruction::Kind::work, pipe, *this);
  instruction.cycles = cycles;
  instruction.latency = latency;
  instruction.path = path;
  instruction.bytes = bytes;
  instruction.unit_flag = 0;
  instruction.transfer.buffer = nullptr;
  return instruction;
}

Instruction& Call::read(Path path, const Operand& from, double rows_converted) const {
  const Region runs = from.region.joined();
  const double cycles = machine.costs.read(rows_of(runs), rows_converted,
                                           static_cast<double>(machine.chip.l2_bytes_per_cycle));
  Instruction& instruction = work(Pipe::mte2, cycles, machine.costs.l2_latency, path, runs.bytes());
  instruction.transfer = {from.buffer, runs, false, from.bypasses_l2};
  return instruction;
}

void Call::require_writable(const Operand& to) const {
  if (to.buffer && to.buffer->role == BufferRole::input)
    fault(kOverrun, "writes the input ", to.buffer->name);
}

Instruction& Call::write(Pipe pipe, Path path, const Operand& to, double cycles) const {
  require_writable(to);
  Instruction& instruction =
      work(pipe, cycles, machine.costs.write_latency, path, to.region.bytes());
  instruction.transfer = {to.buffer, to.region.joined(), true, to.bypasses_l2};
  return instruction;
}

void store_result(Memory& memory, std::int64_t at, DType dtype, Values& values, std::int64_t count,
                  bool atomic_add) {
  if (atomic_add) {
    Values old(count);
    memory.load(at, dtype, old, 0, count);
    for (std::int64_t i = 0; i < count; ++i) {
      values.numbers[i] += old.numbers[i];
      values.taints[i] |= old.taints[i];
    }
  }
  memory.store(at, dtype, values, 0, count);
}

}  // namespace batchmm::ascend::model
