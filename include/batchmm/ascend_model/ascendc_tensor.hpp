// Ascend C's element types and tensors.
#pragma once

#include <cstdint>
#include <limits>
#include <source_location>

#include "batchmm/dtype.hpp"
#include "batchmm/export.h"

namespace batchmm::ascend::model {

/// The line of the kernel that made a call. Every call takes it as a last, default argument.
using Site = std::source_location;

enum class Space : std::uint8_t { gm, l1, l0a, l0b, l0c, bias_table, ub };

/// A tensor without its element type.
struct Place {
  Space space = Space::gm;
  bool bypasses_l2 = false;
  int element_bytes = 1;
  std::int64_t start = 0;  ///< In bytes: an offset into a core's buffer, or an address in GM.
  std::int64_t end = std::numeric_limits<std::int64_t>::max();

  [[nodiscard]] Place after(std::uint64_t elements) const {
    // Unsigned, so that a negative offset, or a wild one, is not undefined.
    return {space, bypasses_l2, element_bytes,
            static_cast<std::int64_t>(start + elements * element_bytes), end};
  }
};

BATCHMM_API void read_scalar(const Place& from, void* value, Site site);
BATCHMM_API void write_scalar(const Place& to, const void* value, Site site);

}  // namespace batchmm::ascend::model

// NOLINTBEGIN(readability-identifier-naming): Ascend C's names
using half = batchmm::f16;
using bfloat16_t = batchmm::bf16;

// The inner namespace keeps these symbols apart from CANN's in a program that has both.
namespace AscendC {
inline namespace modelled {

namespace model = batchmm::ascend::model;

enum class TPosition { A1, A2, B1, B2, C1, C2, CO1, VECIN, VECOUT, VECCALC };
enum class CacheMode : std::uint8_t { CACHE_MODE_DISABLE = 0, CACHE_MODE_NORMAL = 1 };

template <class T>
class BaseTensor {
 public:
  [[nodiscard]] T GetValue(std::uint64_t index, model::Site site = model::Site::current()) const {
    T value{};
    model::read_scalar(place_.after(index), &value, site);
    return value;
  }
  void SetValue(std::uint64_t index, T value, model::Site site = model::Site::current()) const {
    model::write_scalar(place_.after(index), &value, site);
  }

  [[nodiscard]] const model::Place& place() const { return place_; }

 protected:
  model::Place place_{.element_bytes = sizeof(T)};
};

template <class T>
class LocalTensor : public BaseTensor<T> {
 public:
  LocalTensor() = default;
  /// `addr` counts bytes, and `tileSize` elements.
  LocalTensor(TPosition pos, std::uint32_t addr, std::uint32_t tileSize) {
    this->place_.space = space_of(pos);
    this->place_.start = addr;
    this->place_.end = addr + std::int64_t{tileSize} * std::int64_t{sizeof(T)};
  }

  LocalTensor operator[](std::uint32_t offset) const {
    LocalTensor rest;
    rest.place_ = this->place_.after(offset);
    return rest;
  }

 private:
  static constexpr model::Space space_of(TPosition position) {
    switch (position) {
      case TPosition::A1:
      case TPosition::B1:
      case TPosition::C1: return model::Space::l1;
      case TPosition::A2: return model::Space::l0a;
      case TPosition::B2: return model::Space::l0b;
      case TPosition::C2: return model::Space::bias_table;
      case TPosition::CO1: return model::Space::l0c;
      default: return model::Space::ub;
    }
  }
};

template <class T>
class GlobalTensor : public BaseTensor<T> {
 public:
  void SetGlobalBuffer(T* buffer) {
    this->place_ = {.element_bytes = sizeof(T), .start = reinterpret_cast<std::int64_t>(buffer)};
  }
  void SetGlobalBuffer(T* buffer, std::uint64_t bufferSize) {
    SetGlobalBuffer(buffer);
    this->place_.end = this->place_.after(bufferSize).start;
  }
  void SetL2CacheHint(CacheMode mode) {
    this->place_.bypasses_l2 = mode == CacheMode::CACHE_MODE_DISABLE;
  }

  GlobalTensor operator[](std::uint64_t offset) const {
    GlobalTensor rest;
    rest.place_ = this->place_.after(offset);
    return rest;
  }
};

}  // namespace modelled
}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
