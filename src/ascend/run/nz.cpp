#include "ascend/run/nz.hpp"

#include <cstring>
#include <utility>

#include "ascend/kernel_params.hpp"
#include "problem/layout.hpp"

namespace batchmm::ascend {
namespace {

// The layout, with its last two axes in the order in which they are stored.
Layout stored_form(const Layout& b) {
  checked_footprint(b, "B");
  if (b.shape.size() < 2) fail("B is ", to_string(b.shape), ", but FRACTAL_NZ holds matrices");
  return is_transposed(b) ? b.transposed() : b;
}

// Its strips, as an ordinary dense tensor.
Layout nz_form(const Layout& stored) {
  const std::int64_t width = kBlockBytes / size_of(stored.dtype);
  Dims shape = stored.shape;
  shape.from_end(2) = padded(shape.from_end(2));
  shape.from_end(1) = round_up(shape.from_end(1), width);
  return {stored.dtype, shape};
}

}  // namespace

std::int64_t nz_bytes(const Layout& b) { return nz_form(stored_form(b)).size() * size_of(b.dtype); }

void to_nz(const ConstView& b, void* nz) {
  const Layout stored = stored_form(b);
  const std::int64_t bytes = ascend::nz_bytes(b);
  if (bytes == 0) return;
  if (b.data == nullptr || nz == nullptr)
    fail(nz ? "B" : "the NZ copy", " has elements, but its data is null");
  const Footprint footprint = checked_footprint(b, "B");
  const auto* source = static_cast<const char*>(b.data);
  auto* target = static_cast<char*>(nz);
  if (std::less<>()(source + footprint.begin, target + bytes) &&
      std::less<>()(target, source + footprint.end))
    fail("the NZ copy overlaps B");

  const std::int64_t size = size_of(b.dtype);
  const std::int64_t width = kBlockBytes / size;
  const std::int64_t rows = stored.shape.from_end(2);
  const std::int64_t columns = stored.shape.from_end(1);
  const std::int64_t matrix_bytes = nz_elements(rows, columns, size) * size;
  std::memset(nz, 0, bytes);
  for (std::int64_t matrix = 0; matrix < bytes / matrix_bytes; ++matrix) {
    std::int64_t first = 0;
    for (std::int64_t axis = 3, rest = matrix; axis <= stored.shape.size(); ++axis) {
      const std::int64_t extent = stored.shape.from_end(static_cast<int>(axis));
      first += std::exchange(rest, rest / extent) % extent *
               stored.strides.from_end(static_cast<int>(axis));
    }
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; ++column) {
        const std::int64_t to = (column / width * padded(rows) + row) * width + column % width;
        const std::int64_t from =
            first + row * stored.strides.from_end(2) + column * stored.strides.from_end(1);
        std::memcpy(target + matrix * matrix_bytes + to * size, source + from * size, size);
      }
    }
  }
}

}  // namespace batchmm::ascend
