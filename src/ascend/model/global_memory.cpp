#include "ascend/model/global_memory.hpp"

#include <span>

namespace batchmm::ascend::model {
namespace {

// Each buffer lies in the middle of a span of addresses of its own, so an overrun has one owner.
constexpr int kSpanBits = 48;
constexpr std::int64_t kMiddle = std::int64_t{1} << (kSpanBits - 1);
constexpr std::size_t kMaxBuffers = 4096;
// The largest 950 has this much.
constexpr std::int64_t kMemoryBytes = std::int64_t{128} << 30;
constexpr std::int64_t kPieceBytes = 16 << 10;
// Lines are stamped in 32 bits, and renumbered well before those run out.
constexpr std::int64_t kMaxL2Lines = 1 << 30;
constexpr std::uint32_t kMaxEntered = 3U << 30;

void advance(Progress& progress, const Region& region, std::int64_t bytes) {
  progress.within_run += bytes;
  if (progress.within_run < region.run) return;
  progress.within_run = 0;
  int loop = 0;
  while (++progress.position[loop] == region.loops[loop].count && loop < 2)
    progress.position[loop++] = 0;
}

}  // namespace

GlobalMemory::GlobalMemory(const Chip& chip, bool moves_data)
    : moves_data_(moves_data),
      bus_rate_(static_cast<double>(chip.cube_cores * chip.memory_bytes_per_cycle)),
      l2_lines_(std::min(chip.l2_bytes / kLineBytes, kMaxL2Lines)),
      entered_(l2_lines_) {}

DeviceAddress GlobalMemory::map(std::string name, BufferRole role, const void* host,
                                std::int64_t bytes, int element_bytes) {
  if (buffers_.size() == kMaxBuffers)
    fail("the device model holds at most ", kMaxBuffers, " buffers");
  if (bytes > kMemoryBytes - mapped_bytes_) {
    throw Error(ErrorCode::unsupported, concat(printable(name), "'s ", bytes,
                                               " bytes do not fit what is left of the chip's ",
                                               kMemoryBytes >> 30, " GiB"));
  }
  const int index = static_cast<int>(buffers_.size());
  GlobalBuffer buffer{.name = std::move(name),
                      .index = index,
                      .role = role,
                      .address = (std::int64_t{index + 1} << kSpanBits) + kMiddle,
                      .bytes = bytes,
                      .memory = std::nullopt,
                      .stamps = Zeroed<std::uint32_t>(ceil_div(bytes, kLineBytes))};
  if (moves_data_) {
    buffer.memory.emplace(buffer.name, Space::gm, role, bytes, element_bytes,
                          const_cast<void*>(host));
  }
  mapped_bytes_ += bytes;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed as a pointer
  return reinterpret_cast<DeviceAddress>(buffers_.emplace_back(std::move(buffer)).address);
}

GlobalBuffer* GlobalMemory::find(std::int64_t address) {
  const std::int64_t index = (address >> kSpanBits) - 1;
  return index >= 0 && index < std::ssize(buffers_) ? &buffers_[index] : nullptr;
}

std::int64_t GlobalMemory::evict_dirty_lines() {
  std::int64_t count = 0;
  for (; !dirty_.empty() && entered_ - dirty_.front().stamp >= l2_lines_; dirty_.pop_front())
    count += dirty_.front().count;
  return count;
}

// The lines in L2 keep their ages, and the others look as if they had never been touched.
void GlobalMemory::renumber_lines() {
  const std::uint32_t gone = entered_ - l2_lines_;
  for (GlobalBuffer& buffer : buffers_) {
    for (std::uint32_t& stamp :
         std::span(buffer.stamps.data(), ceil_div(buffer.bytes, kLineBytes))) {
      if (stamp != 0) stamp -= std::min(stamp, gone);  // A write would make its page resident.
    }
  }
  for (DirtyLines& lines : dirty_) lines.stamp -= gone;
  entered_ -= gone;
}

Piece GlobalMemory::move_piece(const Transfer& transfer, Progress& progress, double now) {
  if (entered_ > kMaxEntered) renumber_lines();
  const Region& region = transfer.region;
  std::uint32_t* stamps = transfer.buffer->stamps.data();
  const bool keeps = !transfer.bypasses_l2;
  Piece piece;
  double missed_bytes = 0;
  // Ages count from the start of the piece, so that its lines cost one comparison each.
  const std::uint32_t before = entered_;
  const std::uint32_t capacity = l2_lines_;
  std::uint32_t youngest = capacity;
  std::uint32_t entered = before;
  while (piece.bytes < kPieceBytes && !progress.finished(region)) {
    const auto& [inner, middle, outer] = progress.position;
    const std::int64_t first = region.start_of(inner, middle, outer) + progress.within_run;
    const std::int64_t bytes = std::min(region.run - progress.within_run, kPieceBytes);
    const std::int64_t first_line = first / kLineBytes;
    const std::int64_t end_line = (first + bytes - 1) / kLineBytes + 1;
    std::int64_t missed = 0;
    for (std::int64_t line = first_line; line < end_line; ++line) {
      const std::uint32_t age = entered - stamps[line];
      if (age < capacity) {
        youngest = std::min(youngest, age - std::min(age, entered - before));
      } else {
        ++missed;
        if (keeps) stamps[line] = ++entered;
      }
    }
    if (missed > 0)
      missed_bytes += std::max<double>(missed * kLineBytes, Costs::kLeastMemoryBurstBytes);
    piece.bytes += bytes;
    piece.missed_lines += missed;
    piece.hit_lines += end_line - first_line - missed;
    advance(progress, region, bytes);
  }
  entered_ = entered;

  // A line that another core has only just asked for is still on its way.
  if (!transfer.writes && youngest < capacity)
    piece.ready = bus_free_at_ - static_cast<double>(youngest) * kLineBytes / bus_rate_;
  if (transfer.writes && keeps) {
    if (piece.missed_lines > 0) dirty_.push_back({entered, piece.missed_lines});
    missed_bytes = 0;
  }
  const double bus_bytes = missed_bytes + static_cast<double>(evict_dirty_lines() * kLineBytes);
  if (bus_bytes > 0) {
    bus_cycles_ += bus_bytes / bus_rate_;
    piece.ready = bus_free_at_ = std::max(bus_free_at_, now) + bus_bytes / bus_rate_;
  }
  return piece;
}

}  // namespace batchmm::ascend::model
