#include "ascend/run/nz.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ascend/kernel_params.hpp"
#include "problem/layout.hpp"

namespace batchmm::ascend {
namespace {

// Not "B": a format cast has no such operand.
constexpr const char* kPlain = "the plain tensor";

// The layout, with its last two axes in the order in which they are stored.
Layout stored_form(const Layout& b) {
  static_cast<void>(b.footprint(kPlain));
  if (b.shape.size() < 2)
    fail(kPlain, " is ", to_string(b.shape), ", but FRACTAL_NZ holds matrices");
  if (b.shape.size() > kMaxRank - 2) {
    fail(kPlain, " has ", b.shape.size(), " axes, but FRACTAL_NZ adds 2, and the limit is ",
         kMaxRank);
  }
  return b.is_transposed() ? b.transposed() : b;
}

void check_addresses(const ConstView& b, const void* nz, std::int64_t bytes) {
  if (b.data == nullptr || nz == nullptr)
    fail(nz ? kPlain : "the NZ copy", " has elements, but its data is null");
  if (overlap(b.data, b.footprint(kPlain), nz, {0, bytes})) fail("the NZ copy overlaps ", kPlain);
}

// Calls `copy(in_b, in_nz, bytes)` with the byte offsets of each run of elements.
template <class Copy>
void for_each_run(const Layout& stored, const Copy& copy) {
  const std::int64_t size = size_of(stored.dtype);
  const std::int64_t width = kBlockBytes / size;
  const std::int64_t rows = stored.shape.from_end(2);
  const std::int64_t columns = stored.shape.from_end(1);
  const std::int64_t step = stored.strides.from_end(1);
  for (std::int64_t matrix = 0; matrix < stored.size() / (rows * columns); ++matrix) {
    std::int64_t first = 0;
    for (std::int64_t axis = 3, rest = matrix; axis <= stored.shape.size(); ++axis) {
      const std::int64_t extent = stored.shape.from_end(static_cast<int>(axis));
      first += std::exchange(rest, rest / extent) % extent *
               stored.strides.from_end(static_cast<int>(axis));
    }
    // A band of rows goes strip by strip, so that both sides use whole cache lines.
    for (std::int64_t band = 0; band < rows; band += kCube) {
      for (std::int64_t column = 0; column < columns; column += width) {
        const std::int64_t strip =
            matrix * nz_elements(rows, columns, size) + column * padded(rows);
        for (std::int64_t row = band; row < std::min(band + kCube, rows); ++row) {
          const std::int64_t in_b =
              (first + row * stored.strides.from_end(2) + column * step) * size;
          const std::int64_t in_nz = (strip + row * width) * size;
          if (step == 1 && column + width <= columns) {
            copy(in_b, in_nz, kBlockBytes);
            continue;
          }
          for (std::int64_t i = 0; i < std::min(width, columns - column); ++i)
            copy(in_b + i * step * size, in_nz + i * size, size);
        }
      }
    }
  }
}

}  // namespace

Dims nz_shape(const Layout& b) {
  const std::int64_t width = kBlockBytes / size_of(b.dtype);
  Dims shape = stored_form(b).shape;
  const std::int64_t rows = std::exchange(shape.from_end(2), ceil_div(shape.from_end(1), width));
  shape.from_end(1) = ceil_div(rows, kCube);
  shape.append(std::array<std::int64_t, 2>{kCube, width});
  return shape;
}

std::int64_t nz_bytes(const Layout& b) {
  return Layout(b.dtype, ascend::nz_shape(b)).size() * size_of(b.dtype);
}

void to_nz(const ConstView& b, void* nz) {
  const std::int64_t bytes = ascend::nz_bytes(b);
  if (bytes == 0) return;
  check_addresses(b, nz, bytes);
  std::memset(nz, 0, bytes);
  for_each_run(stored_form(b), [&](std::int64_t in_b, std::int64_t in_nz, std::int64_t count) {
    std::memcpy(static_cast<char*>(nz) + in_nz, static_cast<const char*>(b.data) + in_b, count);
  });
}

void from_nz(const void* nz, const View& b) {
  const std::int64_t bytes = ascend::nz_bytes(b);
  if (bytes == 0) return;
  check_addresses(b, nz, bytes);
  require_distinct_elements(b, kPlain);
  for_each_run(stored_form(b), [&](std::int64_t in_b, std::int64_t in_nz, std::int64_t count) {
    std::memcpy(static_cast<char*>(b.data) + in_b, static_cast<const char*>(nz) + in_nz, count);
  });
}

}  // namespace batchmm::ascend
