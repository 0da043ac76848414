// The scalar unit's own calls: identity, flags, barriers and single values.
#include "ascend/model/calls/call.hpp"

namespace batchmm::ascend::model {
namespace {

using Kind = Instruction::Kind;

// Ids 6 and 7 are reserved.
constexpr int kLastFlagId = 5;

Flag& checked_flag(const Call& call, Pipe from, Pipe to, int id) {
  call.require_range("eventID", id, 0, kLastFlagId);
  if (!call.caller.has_pipe(from) || !call.caller.has_pipe(to))
    call.fault(kOutOfRange, "names a pipe that only the other kind of core has");
  return call.caller.flag(from, to, id);
}

void check_cross_core(const Call& call, int mode, int id) {
  constexpr int kIds = 16;
  constexpr int kLastPairId = 10;
  if (mode < 0 || mode == 3 || mode > 4 || (mode == 1 && call.core.is_cube))
    call.fault(kOutOfRange, "cannot use mode ", mode);
  if (call.caller.launch.kind != KernelKind::mix)
    call.fault(kOutOfRange, "needs a mixed kernel, as all cross-core flags do");
  const int offset = mode == 4 && call.core.is_cube && id >= kIds ? kIds : 0;
  call.require_range("flagId", id, offset, offset + (mode == 4 ? kLastPairId : kIds - 1));
}

Operand scalar_operand(const Call& call, const Place& place) {
  const Space space = place.space == Space::gm || call.core.is_cube ? Space::gm : Space::ub;
  return call.operand("tensor", place, space, place.element_bytes, {0, place.element_bytes});
}

}  // namespace

bool on_cube_core() { return Core::current().name.is_cube; }
Identity identity() { return Core::current().identity; }
Controls& controls() { return Core::current().controls; }

void set_flag(Pipe from, Pipe to, int id, Site site) {
  const Call call("SetFlag", site);
  Flag& flag = checked_flag(call, from, to, id);
  if (flag.unanswered) {
    call.fault(kUnpairedFlag, "sets id ", id, " again, with no WaitFlag since ",
               flag.unanswered->where());
  }
  if (flag.early_waits > 0) {
    --flag.early_waits;
  } else {
    flag.unanswered = call;
  }
  call.caller.append(Kind::set, from, call).flag = &flag;
}

void wait_flag(Pipe from, Pipe to, int id, Site site) {
  const Call call("WaitFlag", site);
  Flag& flag = checked_flag(call, from, to, id);
  if (!flag.unanswered) ++flag.early_waits;
  flag.unanswered.reset();
  call.caller.append(Kind::wait, to, call).flag = &flag;
}

void pipe_barrier(pipe_t pipe, Site site) {
  const Call call("PipeBarrier", site);
  if (pipe == PIPE_ALL) {
    call.caller.append(Kind::barrier_on_all, Pipe::scalar, call);
  } else {
    call.caller.append(Kind::barrier, Pipe(pipe), call);
  }
}

void cross_core_set(int mode, Pipe pipe, int id, Site site) {
  const Call call("CrossCoreSetFlag", site);
  check_cross_core(call, mode, id);
  Rendezvous& rendezvous = call.caller.launch.rendezvous(call.caller, mode, id);
  call.caller.append(Kind::cross_core_set, pipe, call).rendezvous = &rendezvous;
}

void cross_core_wait(int mode, Pipe pipe, int id, Site site) {
  const Call call("CrossCoreWaitFlag", site);
  check_cross_core(call, mode, id);
  call.caller.append(Kind::wait, pipe, call).flag = &call.caller.counter(mode, id);
}

void read_scalar(const Place& from, void* value, Site site) {
  const Call call("GetValue", site);
  const Operand source = scalar_operand(call, from);
  Taint taint = 0;
  const auto read = [&] {
    const Region& region = source.region;
    taint = source.memory->taint(region.start, region.run);
    std::memcpy(value, source.memory->bytes() + region.start, region.run);
  };
  call.compute(call.work(Pipe::scalar, Costs::kScalarAccess, 0), {source.read()}, read, true);
  if (source.memory) call.caller.catch_up();
  if (taint == 0) return;
  if (!call.machine.symptom) {
    call.machine.symptom =
        call.error(kUnwritten, "reads a value that comes from unwritten ", describe(taint));
  }
  // The value may steer anything, so the kernel stops here, at a flag that no call can set.
  call.caller.append(Kind::wait, Pipe::scalar, call).flag =
      &call.caller.flag(Pipe::scalar, Pipe::scalar, 0);
  call.caller.catch_up();
}

void write_scalar(const Place& to, const void* value, Site site) {
  const Call call("SetValue", site);
  const Operand target = scalar_operand(call, to);
  call.require_writable(target);
  const auto write = [=, bytes = std::string(static_cast<const char*>(value), to.element_bytes)] {
    bytes.copy(target.memory->bytes() + target.region.start, bytes.size());
    target.memory->set_taint(target.region.start, target.region.run, 0);
  };
  call.compute(call.work(Pipe::scalar, Costs::kScalarAccess, 0), {target.write()}, write, true);
}

}  // namespace batchmm::ascend::model
