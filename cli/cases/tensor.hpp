#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>

#include "batchmm/view.hpp"

namespace batchmm::cases {

/// Owns the memory of a layout that is dense in some order of its axes.
class Tensor {
 public:
  /// The elements start `offset` of them into a cache line, and are left unset. Throws Error if
  /// there is no memory.
  explicit Tensor(const Layout& layout, int offset = 0);

  /// Uniform in [-1, 1]; the same on every machine for one seed.
  void fill_random(std::uint64_t seed);
  /// For an output, so that an element that is never written fails the check.
  void fill_nan();
  /// Moves nothing: only the layout changes.
  void transpose() { layout_ = layout_.transposed(); }

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] void* data() { return first_; }
  [[nodiscard]] const void* data() const { return first_; }
  [[nodiscard]] View view() { return {data(), layout_}; }
  [[nodiscard]] ConstView view() const { return {data(), layout_}; }
  [[nodiscard]] std::span<std::byte> bytes() { return {first_, size_bytes_}; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return {first_, size_bytes_}; }

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };

  Layout layout_;
  std::size_t size_bytes_;
  std::unique_ptr<std::byte, Free> memory_;
  std::byte* first_;
};

}  // namespace batchmm::cases
