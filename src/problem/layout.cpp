#include "problem/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "problem/fail.hpp"

namespace batchmm {
namespace {

// Beyond any address space, yet small enough that sums of a few offsets cannot overflow.
constexpr std::int64_t kMaxBytes = std::int64_t{1} << 60;

// Extents of zero are passed over, so that the others can be multiplied safely in any order.
std::int64_t checked_size(DType dtype, const Dims& shape, std::string_view operand) {
  std::int64_t bytes = size_of(dtype);
  std::int64_t elements = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail(operand, " has a negative extent: ", to_string(shape));
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes) ||
        bytes > kMaxBytes) {
      fail(operand, " is too large: the size of ", to_string(shape), " overflows");
    }
    elements *= extent;
  }
  return elements;
}

// Searches for two index tuples with one offset, as differences d with sum(d * stride) = 0.
class CollisionSearch {
 public:
  explicit CollisionSearch(const Layout& layout) {
    for (int i = 0; i < layout.shape.size(); ++i) {
      if (layout.shape[i] > 1)
        axes_.push_back({std::abs(layout.strides[i]), layout.shape[i] - 1, 0});
    }
    std::sort(axes_.begin(), axes_.end(), [](auto& x, auto& y) { return x.stride < y.stride; });
    std::int64_t reach = 0;
    for (Axis& axis : axes_)
      axis.inner_reach = std::exchange(reach, reach + axis.stride * axis.last);
  }

  /// Empty if the search gave up.
  std::optional<bool> collides() {
    if (!axes_.empty() && axes_[0].stride == 0) return true;
    for (int top = 0; top < axes_.size(); ++top) {
      // `top` is the widest axis on which the tuples differ. In a layout made by slicing and
      // permuting a dense one, it outreaches all narrower axes together and this loop never runs.
      const Axis& axis = axes_[top];
      for (std::int64_t d = 1; d <= axis.last && d * axis.stride <= axis.inner_reach; ++d) {
        if (reaches(top - 1, d * axis.stride)) return true;
        if (steps_left_ <= 0) return std::nullopt;
      }
    }
    return false;
  }

 private:
  struct Axis {
    std::int64_t stride, last, inner_reach;
  };

  bool reaches(int index, std::int64_t target) {
    --steps_left_;
    if (index < 0) return target == 0;
    const Axis& axis = axes_[index];
    const std::int64_t low = std::max(-axis.last, (target - axis.inner_reach) / axis.stride);
    const std::int64_t high = std::min(axis.last, (target + axis.inner_reach) / axis.stride);
    for (std::int64_t d = low; d <= high && steps_left_ > 0; ++d) {
      if (reaches(index - 1, target - d * axis.stride)) return true;
    }
    return false;
  }

  SmallVector<Axis, kMaxRank> axes_;
  std::int64_t steps_left_ = 10'000'000;  // The problem is NP-hard; this is a tenth of a second.
};

}  // namespace

std::string to_string(const Dims& dims) {
  std::string text;
  for (const std::int64_t extent : dims)
    text.append(text.empty() ? "" : "x").append(std::to_string(extent));
  return text.empty() ? "scalar" : text;
}

Layout::Layout(DType dtype, const Dims& shape) : dtype(dtype), shape(shape), strides(shape) {
  // Unsigned, because a shape that overflows is only refused later, where its name is known.
  std::uint64_t stride = 1;
  for (int i = shape.size() - 1; i >= 0; --i) {
    strides[i] = static_cast<std::int64_t>(stride);
    stride *= std::max<std::int64_t>(shape[i], 1);
  }
}

Layout Layout::column_major(DType dtype, const Dims& shape) {
  return Layout(dtype, Layout(dtype, shape).transposed().shape).transposed();
}

Layout Layout::transposed() const {
  if (shape.size() < 2 || strides.size() < 2) {
    fail("a transpose needs two axes, but the shape is ", to_string(shape));
  }
  Layout result = *this;
  std::swap(result.shape.from_end(1), result.shape.from_end(2));
  std::swap(result.strides.from_end(1), result.strides.from_end(2));
  result.stored_transposed = !stored_transposed;
  return result;
}

std::int64_t Layout::size() const { return checked_size(dtype, shape, "a tensor"); }

void Layout::require_size(std::size_t elements) const {
  if (std::cmp_not_equal(size(), elements)) {
    fail("shape ", to_string(shape), " has ", size(), " elements, but its container holds ",
         elements);
  }
}

Footprint Layout::footprint(std::string_view name) const {
  if (strides.size() != shape.size()) {
    fail(name, " has ", shape.size(), " axes but ", strides.size(), " strides");
  }
  if (checked_size(dtype, shape, name) == 0) return {};
  Footprint bytes{0, size_of(dtype)};
  for (int i = 0; i < shape.size(); ++i) {
    std::int64_t reach = 0;
    const bool overflows =
        __builtin_mul_overflow((shape[i] - 1) * size_of(dtype), strides[i], &reach);
    const std::int64_t room = kMaxBytes - (bytes.end - bytes.begin);
    if (overflows || reach > room || reach < -room) {
      fail(name, " is too large: stride ", strides[i], " of axis ", i, " overflows");
    }
    (reach < 0 ? bytes.begin : bytes.end) += reach;
  }
  return bytes;
}

bool Layout::is_transposed() const {
  return stored_transposed ||
         (shape.size() >= 2 && shape.from_end(1) > 1 && shape.from_end(2) > 1 &&
          strides.from_end(2) == 1 && strides.from_end(1) != 1);
}

void require_distinct_elements(const Layout& layout, std::string_view operand) {
  const std::optional<bool> collides = CollisionSearch(layout).collides();
  if (collides != false) {
    fail(operand, collides ? " overlaps" : " may overlap", " itself: shape ",
         to_string(layout.shape), " with strides ", to_string(layout.strides));
  }
}

}  // namespace batchmm
