#include "support/tensor.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

namespace batchmm::test {

std::int64_t offset_of(const Layout& layout, const Dims& index) {
  std::int64_t offset = 0;
  for (int d = 1; d <= layout.shape.size(); ++d) {
    if (layout.shape.from_end(d) > 1) offset += index.from_end(d) * layout.strides.from_end(d);
  }
  return offset;
}

double get(const ConstView& view, const Dims& index) {
  return visit(view.dtype, [&]<class T>(T) {
    return static_cast<double>(static_cast<const T*>(view.data)[offset_of(view, index)]);
  });
}

void set(const View& view, const Dims& index, double value) {
  visit(view.dtype,
        [&]<class T>(T) { static_cast<T*>(view.data)[offset_of(view, index)] = T(value); });
}

Layout scrambled(DType dtype, const Dims& shape, bool is_input, Random& random) {
  const auto one_in = [&](int chances) { return draw(random, 1, chances) == 1; };
  std::vector<int> order(shape.size());  // Innermost first.
  std::iota(order.rbegin(), order.rend(), 0);
  if (order.size() > 1 && one_in(2)) std::swap(order[0], order[1]);
  if (one_in(5)) std::shuffle(order.begin(), order.end(), random);
  Layout layout(dtype, shape);
  std::int64_t stride = one_in(8) ? 2 : 1;
  for (const int axis : order) {
    layout.strides[axis] = one_in(12) ? -stride : stride;
    if (is_input && one_in(25)) layout.strides[axis] = 0;
    if (shape[axis] == 1 && one_in(2)) layout.strides[axis] = static_cast<std::int64_t>(random());
    stride = stride * std::max<std::int64_t>(shape[axis], 1) + (one_in(5) ? draw(random, 1, 5) : 0);
  }
  return layout;
}

Tensor::Tensor(const Layout& layout, Flush flush) : view_(nullptr, layout) {
  if (layout.size() == 0) return;
  std::int64_t before = 0;
  std::int64_t size = size_of(layout.dtype);
  for (int axis = 0; axis < layout.shape.size(); ++axis) {
    const std::int64_t reach =
        (layout.shape[axis] - 1) * layout.strides[axis] * size_of(layout.dtype);
    before -= std::min<std::int64_t>(reach, 0);
    size += std::abs(reach);
  }
  constexpr std::int64_t kPage = 4096;
  const std::int64_t usable = (size + kPage - 1) / kPage * kPage;
  const std::int64_t mapped = usable + 2 * kPage;
  void* mapping = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  mapping_.reset(static_cast<char*>(mapping), [=](char* memory) { munmap(memory, mapped); });
  char* first = mapping_.get() + kPage;
  mprotect(first, usable, PROT_READ | PROT_WRITE);
  std::memset(first, 0xff, usable);  // A NaN in every type.
  bytes_ = {flush == Flush::end ? first + usable - size : first, static_cast<std::size_t>(size)};
  view_.data = bytes_.data() + before;
}

Tensor& Tensor::randomize(Random& random, double scale) {
  for_each_index(view_.shape, [&](const Dims& index) {
    const std::uint64_t bits = random();
    const double significand = 1 + static_cast<double>(bits >> 12) * 0x1p-52;
    set(view_, index, ((bits & 1) != 0 ? scale : -scale) * significand / (2 << (bits >> 1 & 3)));
  });
  return *this;
}

Tensor& Tensor::fill(double value) {
  for_each_index(view_.shape, [&](const Dims& index) { set(view_, index, value); });
  return *this;
}

Tensor& Tensor::copy_values(const ConstView& from) {
  for_each_index(view_.shape, [&](const Dims& index) { set(view_, index, get(from, index)); });
  return *this;
}

}  // namespace batchmm::test
