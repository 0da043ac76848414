// Views describe the caller's memory; batchmm never owns a tensor.
#pragma once

#include <cstdint>
#include <ranges>
#include <string>
#include <type_traits>

#include "batchmm/dtype.hpp"
#include "batchmm/export.h"
#include "batchmm/small_vector.hpp"

namespace batchmm {

inline constexpr int kMaxRank = 32;

/// A shape, or its strides.
using Dims = SmallVector<std::int64_t, kMaxRank, /*IsShape=*/true>;

/// "32x128x64"; "scalar" for no axes.
BATCHMM_API std::string to_string(const Dims& dims);

/// Bytes relative to a tensor's data pointer; empty for a tensor without elements.
struct Footprint {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] bool empty() const { return begin == end; }
};

/// Where a tensor's elements lie, without saying at what address.
struct BATCHMM_API Layout {
  DType dtype;
  Dims shape;    ///< Logical: [batch..., rows, columns].
  Dims strides;  ///< In elements. Any sign; zero broadcasts an input.
  /// The caller's statement that the last two axes are stored swapped, which strides cannot show
  /// for an extent of 1. Only the strides decide the result.
  bool stored_transposed = false;

  /// Dense and row-major.
  Layout(DType dtype, const Dims& shape);
  Layout(DType dtype, const Dims& shape, const Dims& strides)
      : dtype(dtype), shape(shape), strides(strides) {}

  /// Dense, but with the last two axes stored swapped.
  [[nodiscard]] static Layout column_major(DType dtype, const Dims& shape);

  /// The same memory with the last two axes swapped.
  [[nodiscard]] Layout transposed() const;
  /// The number of elements; throws Error if their bytes overflow 64 bits.
  [[nodiscard]] std::int64_t size() const;
  /// From its lowest element to its highest. Throws Error, calling the tensor `name`, for a layout
  /// that is malformed or in which an offset would overflow.
  [[nodiscard]] Footprint footprint(std::string_view name = "a tensor") const;
  /// Whether its matrices are stated to be stored transposed, or their strides show it.
  [[nodiscard]] bool is_transposed() const;

 protected:
  void require_size(std::size_t elements) const;
};

/// A layout at an address: `data` points to the element whose indices are all zero.
template <class Void>
struct BasicView : Layout {
  Void* data;

  BasicView(Void* data, const Layout& layout) : Layout(layout), data(data) {}

  template <class T>
    requires Element<std::remove_const_t<T>> && std::is_convertible_v<T*, Void*>
  BasicView(T* data, const Dims& shape)
      : Layout(dtype_of<std::remove_const_t<T>>, shape), data(data) {}

  template <class T>
    requires Element<std::remove_const_t<T>> && std::is_convertible_v<T*, Void*>
  BasicView(T* data, const Dims& shape, const Dims& strides)
      : Layout(dtype_of<std::remove_const_t<T>>, shape, strides), data(data) {}

  /// A vector, array or span, which must hold exactly the elements of `shape`.
  template <class Range>
    requires std::is_class_v<std::remove_reference_t<Range>> &&
             std::ranges::contiguous_range<Range> && std::ranges::borrowed_range<Range>
  BasicView(Range&& range, const Dims& shape) : BasicView(std::ranges::data(range), shape) {
    require_size(std::ranges::size(range));
  }

  /// An output may be used as an input.
  template <class Other>
    requires std::is_convertible_v<Other*, Void*>
  BasicView(const BasicView<Other>& other) : Layout(other), data(other.data) {}

  [[nodiscard]] BasicView transposed() const { return {data, Layout::transposed()}; }
};

using View = BasicView<void>;
using ConstView = BasicView<const void>;

}  // namespace batchmm
