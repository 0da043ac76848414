#include "cpu/strategies/copy.hpp"

#include <cstdlib>
#include <cstring>

namespace batchmm::cpu {
namespace {

void for_each_row(const Grid to, const Grid from, const Extents extents, auto copy) {
  for (std::int64_t batch = 0; batch < extents.batches; ++batch) {
    for (std::int64_t row = 0; row < extents.rows; ++row) {
      copy(to.data + batch * to.batch + row * to.row,
           from.data + batch * from.batch + row * from.row);
    }
  }
}

// Rows of more than `Bytes` and at most twice that take two moves, which may overlap. Calling
// memcpy would take several times as long.
template <int Bytes>
void copy_adjacent(const Grid& to, const Grid& from, const Extents& extents,
                   std::int64_t row_bytes) {
  if (row_bytes > 2 * Bytes) {
    if constexpr (Bytes < 64) return copy_adjacent<2 * Bytes>(to, from, extents, row_bytes);
    return for_each_row(to, from, extents, [=](char* target, const char* source) {
      std::memcpy(target, source, row_bytes);
    });
  }
  for_each_row(to, from, extents, [last = row_bytes - Bytes](char* target, const char* source) {
    std::memcpy(target, source, Bytes);
    std::memcpy(target + last, source + last, Bytes);
  });
}

template <int Bytes>
void copy_rows(const Grid to, const Grid from, const Extents extents) {
  if (to.column == Bytes && from.column == Bytes && extents.columns > 0)
    return copy_adjacent<1>(to, from, extents, extents.columns * Bytes);
  for_each_row(to, from, extents, [=](char* target, const char* source) {
#pragma GCC unroll 4
    for (std::int64_t column = 0; column < extents.columns; ++column)
      std::memcpy(target + column * to.column, source + column * from.column, Bytes);
  });
}

}  // namespace

void copy_elements(const Grid& to, const Grid& from, const Extents& extents, std::int64_t bytes) {
  const auto copy = bytes == 1   ? copy_rows<1>
                    : bytes == 2 ? copy_rows<2>
                    : bytes == 4 ? copy_rows<4>
                                 : copy_rows<8>;
  if (extents.rows > 1 && (extents.columns == 1 || std::abs(to.row) < std::abs(to.column))) {
    copy(transposed(to), transposed(from), {extents.batches, extents.columns, extents.rows});
  } else {
    copy(to, from, extents);
  }
}

}  // namespace batchmm::cpu
