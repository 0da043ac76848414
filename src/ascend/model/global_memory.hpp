// The chip's GM: its buffers, the L2 in front of them, and the memory bus that all cores share.
#pragma once

#include <deque>
#include <optional>

#include "ascend/chips/chip.hpp"
#include "ascend/model/costs.hpp"
#include "ascend/model/memory.hpp"

namespace batchmm::ascend::model {

struct GlobalBuffer {
  std::string name;
  int index;
  BufferRole role;
  std::int64_t address, bytes;
  std::optional<Memory> memory;  ///< Absent if the device only times.
  Zeroed<std::uint32_t> stamps;  ///< For each line: how many had entered L2 when it did.
};

/// A read or write of GM, which proceeds piece by piece so that cores share the bus fairly.
struct Transfer {
  GlobalBuffer* buffer = nullptr;
  Region region;  ///< Joined.
  bool writes = false;
  bool bypasses_l2 = false;
};

/// How far a transfer has come.
struct Progress {
  std::array<std::int64_t, 3> position{};
  std::int64_t within_run = 0;

  [[nodiscard]] bool finished(const Region& region) const {
    return position[2] == region.loops[2].count;
  }
};

struct Piece {
  std::int64_t bytes = 0;
  std::int64_t hit_lines = 0;
  std::int64_t missed_lines = 0;
  double ready = 0;  ///< When the bus has served all that the piece needs; 0 if it needs nothing.
};

/// L2 starts empty, and its oldest line makes room for a new one. It keeps what is written until
/// then.
class GlobalMemory {
 public:
  GlobalMemory(const Chip& chip, bool moves_data);

  DeviceAddress map(std::string name, BufferRole role, const void* host, std::int64_t bytes,
                    int element_bytes);
  /// The buffer that `address` was derived from, even if it now lies outside; or null.
  [[nodiscard]] GlobalBuffer* find(std::int64_t address);
  [[nodiscard]] const std::deque<GlobalBuffer>& buffers() const { return buffers_; }

  /// Time starts again from 0.
  void start_launch() { bus_free_at_ = bus_cycles_ = 0; }
  /// Calls must come in the order of `now`.
  Piece move_piece(const Transfer& transfer, Progress& progress, double now);
  [[nodiscard]] double bus_cycles() const { return bus_cycles_; }

 private:
  struct DirtyLines {
    std::uint32_t stamp;
    std::int64_t count;
  };

  [[nodiscard]] std::int64_t evict_dirty_lines();
  void renumber_lines();

  const bool moves_data_;
  const double bus_rate_;
  const std::uint32_t l2_lines_;
  std::deque<GlobalBuffer> buffers_;
  std::int64_t mapped_bytes_ = 0;
  std::uint32_t entered_;  // Starts a whole L2 past the 0 of a line that was never touched.
  std::deque<DirtyLines> dirty_;
  double bus_free_at_ = 0;
  double bus_cycles_ = 0;
};

}  // namespace batchmm::ascend::model
