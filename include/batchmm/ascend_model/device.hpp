// Runs your own Ascend C kernel on batchmm's model of the chip; see docs/device-model.md.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "batchmm/ascend_model/launch_report.hpp"
#include "batchmm/error.hpp"
#include "batchmm/export.h"
#include "batchmm/record.hpp"

namespace batchmm::ascend::model {

/// As in the kernel's qualifier: __cube__, __vector__ or __mix__(1, 2).
enum class KernelKind { cube, vector, mix };

/// An address in the model's GM, which only a GlobalTensor can follow.
using DeviceAddress = std::uint8_t*;

enum class BufferRole {
  input,   ///< Written by the host, and only read by kernels.
  output,  ///< Starts unwritten, and must never receive anything unwritten.
  in_out,  ///< An output that starts with what the host wrote.
  scratch  ///< Starts unwritten.
};

struct DeviceOptions {
  /// Without data the model only times. It still checks parameters, bounds and the pairing of
  /// flags, but cannot see a missing flag or unwritten memory.
  bool moves_data = true;
  bool keeps_timeline = false;  ///< For trace() and svg().
  bool first_launch = false;    ///< As in AscendOptions.
};

/// A vector, array or span, but no temporary that would take its elements with it.
template <class Range>
concept HostRange = std::ranges::contiguous_range<Range> && std::ranges::borrowed_range<Range>;

/// One thread at a time may use a device, and no kernel may.
class BATCHMM_API Device {
 public:
  /// `chip` names a built-in Ascend chip, or a description as for Options::chip.
  explicit Device(std::string_view chip = "950pr", const DeviceOptions& options = {});
  explicit Device(const Record& chip, const DeviceOptions& options = {});
  Device(Device&&) noexcept;
  Device& operator=(Device&&) noexcept;
  ~Device();

  /// Kernels use the host's memory in place, so it must outlive their launches.
  DeviceAddress input(std::string_view name, HostRange auto&& host) {
    return map(name, BufferRole::input, std::ranges::data(host), std::ranges::size(host),
               sizeof(*std::ranges::data(host)));
  }
  DeviceAddress output(std::string_view name, HostRange auto&& host) {
    return map_writable(name, BufferRole::output, std::ranges::data(host), std::ranges::size(host));
  }
  DeviceAddress in_out(std::string_view name, HostRange auto&& host) {
    return map_writable(name, BufferRole::in_out, std::ranges::data(host), std::ranges::size(host));
  }
  template <class T>
  DeviceAddress scratch(std::string_view name, std::int64_t elements) {
    return map(name, BufferRole::scratch, nullptr, elements, sizeof(T));
  }
  /// The general form. With a null `host`, the device supplies the memory, if it needs any.
  DeviceAddress map(std::string_view name, BufferRole role, const void* host, std::int64_t elements,
                    int element_bytes);

  /// Runs `kernel` on each core of `blocks` blocks, in place of kernel<<<blocks>>>(). Throws Error,
  /// with the kernel's source line, for a fault. L2 keeps its contents from launch to launch.
  LaunchReport launch(std::string name, KernelKind kind, int blocks,
                      const std::function<void()>& kernel);

  /// All launches so far: the table of predicted times, a timeline for Perfetto, and a picture of
  /// the busiest core's pipes.
  [[nodiscard]] std::string explain() const;
  [[nodiscard]] std::string trace() const;
  [[nodiscard]] std::string svg() const;

 private:
  template <class T>
  DeviceAddress map_writable(std::string_view name, BufferRole role, T* host,
                             std::int64_t elements) {
    static_assert(!std::is_const_v<T>, "kernels write this buffer");
    return map(name, role, host, elements, sizeof(T));
  }

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace batchmm::ascend::model
