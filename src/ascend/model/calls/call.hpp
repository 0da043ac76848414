// What every call that gives a pipe work has to do: check its operands, and queue an instruction.
#pragma once

#include "ascend/model/launch.hpp"

namespace batchmm::ascend::model {

/// A region that has been checked against its tensor and its buffer.
struct Operand {
  Memory* memory;  ///< Null if the device only times.
  Region region;
  GlobalBuffer* buffer;  ///< Null unless it is in GM.
  bool bypasses_l2;

  [[nodiscard]] Access read() const { return {memory, region, Use::read}; }
  [[nodiscard]] Access write(bool atomic_add = false) const {
    return {memory, region, atomic_add ? Use::add : Use::write};
  }
  /// For a region in GM whose runs are rows.
  [[nodiscard]] Rows rows() const;
};

class Call : public Origin {
 public:
  Call(const char* name, Site site) : Call(name, site, Core::current()) {}

  /// Faults unless the tensor lies in `space`, is aligned, and holds `region`, which counts from
  /// the tensor's start. `owner` has the buffer, if the calling core does not.
  Operand operand(const char* role, const Place& tensor, Space space, std::int64_t alignment,
                  Region region, Core* owner = nullptr) const;

  /// Queues work that stays on the chip.
  Instruction& work(Pipe pipe, double cycles, double latency, Path path = Path::none,
                    std::int64_t bytes = 0) const;
  /// Queues a read of GM. `rows_converted` are turned into fractals on the way.
  Instruction& read(Path path, const Operand& from, double rows_converted = 0) const;
  void require_writable(const Operand& to) const;
  Instruction& write(Pipe pipe, Path path, const Operand& to, double cycles) const;

  /// Gives the instruction its effect, unless the device only times.
  template <class Apply>
  void compute(Instruction& instruction, std::initializer_list<Access> accesses, Apply apply,
               bool self_ordering = false) const {
    if (!machine.options.moves_data) return;
    instruction.effect =
        std::make_unique<Effect>(Effect{accesses, std::move(apply), self_ordering});
  }

  Core& caller;
  Machine& machine;

 private:
  Call(const char* name, Site site, Core& core)
      : Origin{name, site, core.name, ++core.launch.machine.calls},
        caller(core),
        machine(core.launch.machine) {}
};

/// Stores `count` values, adding them to what is there if the kernel asked for atomic adds.
void store_result(Memory& memory, std::int64_t at, DType dtype, Values& values, std::int64_t count,
                  bool atomic_add);

}  // namespace batchmm::ascend::model
