// One buffer's bytes, and for each of them whether it comes from memory that nobody wrote.
#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "ascend/model/region.hpp"
#include "ascend/model/run_map.hpp"
#include "ascend/model/zeroed.hpp"
#include "batchmm/ascend_model/ascendc_tensor.hpp"
#include "batchmm/ascend_model/device.hpp"

namespace batchmm::ascend::model {

inline constexpr int kSpaceCount = static_cast<int>(Space::ub) + 1;
const char* name(Space space);

/// One bit for each space whose unwritten bytes went into a value; 0 for a sound one.
using Taint = std::uint8_t;
constexpr Taint taint_of(Space space) { return static_cast<Taint>(1 << static_cast<int>(space)); }
/// All that is in any of `taints`, each xor-ed with `flip`.
inline Taint combined(std::span<const Taint> taints, Taint flip = 0) {
  Taint all = 0;
  for (const Taint taint : taints) all |= taint ^ flip;
  return all;
}
/// "L1 and L0A".
std::string describe(Taint taint);

/// Elements on their way through an instruction.
struct Values {
  explicit Values(std::int64_t count) : numbers(count), taints(count) {}

  std::vector<float> numbers;
  std::vector<Taint> taints;
};

/// As the chip does unless CTRL[48] is set: infinity becomes the largest `dtype`, and NaN 0.
void saturate(std::span<float> numbers, DType dtype);

class Memory {
 public:
  /// Owns its bytes unless `host` is given. `grain` is the least that two writers can keep apart.
  Memory(std::string name, Space space, BufferRole role, std::int64_t bytes, std::int64_t grain,
         void* host = nullptr);

  void copy(std::int64_t to, const Memory& source, std::int64_t from, std::int64_t count) {
    std::memcpy(bytes_ + to, source.bytes_ + from, count);
    if (source.role == BufferRole::input) return set_taint(to, count, 0);
    if (is_global_ || source.is_global_) return copy_global_taints(to, source, from, count);
    Taint* __restrict marks = marks_.data() + to;
    const Taint* __restrict source_marks = source.marks_.data() + from;
    const Taint flip = fresh_ ^ source.fresh_;
    for (std::int64_t i = 0; i < count; ++i) marks[i] = source_marks[i] ^ flip;
  }

  /// Copies a square of elements of 2 or 4 bytes, whose rows are blocks, turning rows into columns.
  /// Not for GM.
  void transpose(std::int64_t to, const Memory& source, std::int64_t from,
                 std::int64_t element_bytes);

  /// Writes zeros that count as `taint`.
  void clear(std::int64_t at, std::int64_t count, Taint taint) {
    std::memset(bytes_ + at, 0, count);
    set_taint(at, count, taint);
  }

  /// `count` elements, to or from position `first` of the values. Storing rounds to nearest even.
  void load(std::int64_t at, DType dtype, Values& values, std::int64_t first,
            std::int64_t count) const;
  void store(std::int64_t at, DType dtype, const Values& values, std::int64_t first,
             std::int64_t count);

  [[nodiscard]] Taint taint(std::int64_t at, std::int64_t count) const;
  void set_taint(std::int64_t at, std::int64_t count, Taint taint) {
    if (is_global_) return set_global_taint(at, count, taint);
    std::memset(marks_.data() + at, taint ^ fresh_, count);
  }
  /// Adds `all`, and `each[i]` to byte i. Not for GM.
  void add_taint(std::int64_t at, std::span<const Taint> each, Taint all);

  [[nodiscard]] char* bytes() const { return bytes_; }

  const std::string name;
  const BufferRole role;
  const std::int64_t grain;

 private:
  void set_global_taint(std::int64_t at, std::int64_t count, Taint taint);
  void copy_global_taints(std::int64_t to, const Memory& source, std::int64_t from,
                          std::int64_t count);

  bool is_global_;
  Zeroed<char> owned_;
  char* bytes_;
  // A mark is its byte's taint xor that of a fresh byte, so that untouched pages stay zero.
  Taint fresh_;
  Zeroed<Taint> marks_;         // Of a core's buffer, which is small and busy,
  RunMap<Taint> global_marks_;  // or of one in GM, which may be huge.
};

}  // namespace batchmm::ascend::model
