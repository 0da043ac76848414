#include "ascend/model/machine.hpp"

#include <cfenv>

#include "ascend/model/launch.hpp"

namespace batchmm::ascend::model {
namespace {

// The chip's arithmetic does not follow the caller's rounding mode or flush-to-zero.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatMode() { std::fesetenv(&saved_); }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  std::fenv_t saved_{};
};

}  // namespace

Machine::Machine(Chip described, const DeviceOptions& options, const Costs& costs)
    : chip(std::move(described)), options(options), costs(costs), memory(chip, options.moves_data) {
  if (chip.is_reserved()) {
    throw Error(ErrorCode::unsupported,
                "the reserved platform only plans: its fixed-point arithmetic is not published");
  }
}

LaunchReport Machine::launch(std::string name, KernelKind kind, int blocks,
                             const std::function<void()>& kernel) {
  const std::int64_t most = kind == KernelKind::cube ? chip.cube_cores
                            : kind == KernelKind::vector
                                ? chip.vector_cores
                                : std::min(chip.cube_cores, chip.vector_cores / 2);
  if (blocks < 1 || blocks > most)
    fail("kernel ", name, " asks for ", blocks, " blocks, but ", chip.name, " takes 1 to ", most);
  const DefaultFloatMode float_mode;
  memory.start_launch();
  races.start_launch();
  symptom.reset();
  // These may be the cause of whatever fault came later.
  const auto require_order = [&] {
    races.require_no_race();
    if (symptom) throw Error(*symptom);
  };
  Launch launch(*this, kind, blocks, kernel);
  LaunchReport report;
  try {
    report = launch.run();
  } catch (const Error&) {
    require_order();
    throw;
  }
  require_order();
  report.name = std::move(name);
  return report;
}

void Machine::check_results(const Origin& origin, std::span<const Access> accesses) {
  for (const Access& access : accesses) {
    const Memory& target = *access.memory;
    if (access.use == Use::read || target.role == BufferRole::scratch) continue;
    access.region.for_each_stretch([&](std::int64_t first, std::int64_t end) {
      if (symptom || target.taint(first, end - first) == 0) return;
      while (target.taint(first, 1) == 0) ++first;
      symptom =
          origin.error(kUnwritten, "gives byte ", first, " of ", target.name,
                       " a value that comes from unwritten ", describe(target.taint(first, 1)));
    });
  }
}

}  // namespace batchmm::ascend::model
