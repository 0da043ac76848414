// The device model, for kernels of the caller's own.
#include "batchmm/ascend_model/device.hpp"

#include "api/targets.hpp"
#include "ascend/model/fiber.hpp"
#include "ascend/model/machine.hpp"
#include "report/launches.hpp"

namespace batchmm::ascend::model {
namespace {

// A launch sizes its tables for the buffers that exist when it starts.
void require_host(std::string_view action, std::string_view name) {
  if (Fiber::is_running())
    fail("a kernel cannot ", action, ' ', name, ": only the host can, between launches");
}

}  // namespace

struct Device::State {
  State(const Chip& chip, const DeviceOptions& options) : machine(chip, options) {}

  [[nodiscard]] report::Launches with_spans() const {
    if (!machine.options.keeps_timeline)
      fail("the device keeps no timeline: set DeviceOptions::keeps_timeline");
    return launches;
  }

  Machine machine;
  std::vector<LaunchReport> launches;
};

Device::Device(std::string_view chip, const DeviceOptions& options)
    : state_(std::make_unique<State>(built_in_chip(chip), options)) {}
Device::Device(const Record& chip, const DeviceOptions& options)
    : state_(std::make_unique<State>(make_chip(chip), options)) {}
Device::Device(Device&&) noexcept = default;
Device& Device::operator=(Device&&) noexcept = default;
Device::~Device() = default;

DeviceAddress Device::map(std::string_view name, BufferRole role, const void* host,
                          std::int64_t elements, int element_bytes) {
  require_host("map buffer", name);
  if (elements < 0 || element_bytes < 1 || elements > INT64_MAX / element_bytes)
    fail("buffer ", name, " cannot have ", elements, " elements of ", element_bytes, " bytes");
  return state_->machine.memory.map(std::string(name), role, host, elements * element_bytes,
                                    element_bytes);
}

LaunchReport Device::launch(std::string name, KernelKind kind, int blocks,
                            const std::function<void()>& kernel) {
  require_host("launch kernel", name);
  return state_->launches.emplace_back(
      state_->machine.launch(std::move(name), kind, blocks, kernel));
}

std::string Device::explain() const { return report::explain(state_->launches); }

std::string Device::trace() const { return report::trace(state_->with_spans()); }

std::string Device::svg() const {
  const report::Launches launches = state_->with_spans();
  const report::NamedLaunches row{launches.size() == 1 ? launches.front().name : "all launches",
                                  launches};
  return report::svg({&row, 1});
}

}  // namespace batchmm::ascend::model
