// Tensors that make a stray access fail: NaN in every gap, and an unmapped page at each end.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <utility>

#include "batchmm/batchmm.hpp"

namespace batchmm::test {

using Random = std::mt19937_64;

inline constexpr std::array kDTypes{DType::f32, DType::f64, DType::bf16, DType::f16};

inline std::int64_t draw(Random& random, std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(random() % (high - low + 1));
}

template <class Function>
void for_each_index(const Dims& shape, const Function& function) {
  Dims index = shape;
  for (std::int64_t& position : index) {
    if (std::exchange(position, 0) == 0) return;
  }
  for (int axis = 0; axis >= 0;) {
    function(index);
    for (axis = shape.size() - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis)
      index[axis] = 0;
  }
}

/// `index` is matched from its end and broadcast.
std::int64_t offset_of(const Layout& layout, const Dims& index);
double get(const ConstView& view, const Dims& index);
void set(const View& view, const Dims& index, double value);

inline constexpr auto column_major = Layout::column_major;  // NOLINT(readability-identifier-naming)
/// Permuted, padded, sliced and reversed at random; an input may also have zero strides.
Layout scrambled(DType dtype, const Dims& shape, bool is_input, Random& random);

class Tensor {
 public:
  enum class Flush { end, start };  ///< Which end of the tensor touches its guard page.

  /// All NaN.
  explicit Tensor(const Layout& layout, Flush flush = Flush::end);

  /// With magnitudes from scale / 16 to scale, so that a change in the order of a sum shows.
  Tensor& randomize(Random& random, double scale = 1);
  Tensor& fill(double value);
  Tensor& copy_values(const ConstView& from);

  [[nodiscard]] const View& view() const { return view_; }
  operator const View&() const { return view_; }
  operator ConstView() const { return view_; }
  /// From the first element to the last, with the gaps.
  [[nodiscard]] std::span<char> bytes() const { return bytes_; }

 private:
  std::shared_ptr<char> mapping_;
  std::span<char> bytes_;
  View view_;
};

}  // namespace batchmm::test
