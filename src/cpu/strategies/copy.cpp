#include "cpu/strategies/copy.hpp"

#include <cstdlib>
#include <cstring>

namespace batchmm::cpu {
namespace {

template <int Bytes>
void copy_rows(const Grid to, const Grid from, const Extents extents) {
  const bool contiguous = to.column == Bytes && from.column == Bytes;
  for (std::int64_t batch = 0; batch < extents.batches; ++batch) {
    for (std::int64_t row = 0; row < extents.rows; ++row) {
      char* target = to.data + batch * to.batch + row * to.row;
      const char* source = from.data + batch * from.batch + row * from.row;
      if (contiguous) {
        std::memcpy(target, source, extents.columns * Bytes);
        continue;
      }
#pragma GCC unroll 4
      for (std::int64_t column = 0; column < extents.columns; ++column) {
        std::memcpy(target + column * to.column, source + column * from.column, Bytes);
      }
    }
  }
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
