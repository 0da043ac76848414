#include "cpu/run/packed.hpp"

#include <cstring>

#include "cpu/strategies/copy.hpp"
#include "problem/fail.hpp"

namespace batchmm::cpu {
namespace {

const Layout& checked(const ConstView& b, const char* operand) {
  const Footprint footprint = b.footprint(operand);
  if (b.shape.size() < 2)
    fail(operand, " is ", to_string(b.shape), ", but needs at least two axes, K and N");
  if (!footprint.empty() && b.data == nullptr) fail(operand, " has elements, but its data is null");
  return b;
}

// Smaller matrices have faster strategies than tiles, and a long narrow one is better split along
// K. Words wider than their elements would double the bytes that each product reads.
bool gains_from_strips(const Layout& b, const WordFormat& format) {
  constexpr std::int64_t kLeastDepth = 16;
  constexpr std::int64_t kStripsForThreads = 4;
  const std::int64_t k = b.shape.from_end(2);
  const std::int64_t strips = b.shape.from_end(1) / (format.prepacked_vectors() * format.lanes);
  return !is_integer(b.dtype) && format.is_words(true) && k >= kLeastDepth &&
         strips >= (k > kSumSpan ? kStripsForThreads : 1);
}

// The layout as a dense tensor with padded matrices.
Layout padded_layout(const Layout& b, const WordFormat& format, bool in_strips) {
  constexpr std::int64_t kFewColumns = 8;
  constexpr std::int64_t kLongColumn = 64;
  Dims shape = b.shape;
  if (in_strips) {
    const std::int64_t k = shape.from_end(2);
    shape.from_end(2) =
        round_up(k, k > kSumBlock ? kSumBlock : format.word_bytes / format.element_bytes);
    shape.from_end(1) = round_up(shape.from_end(1), format.lanes);
  }
  // A few long columns are read as dot products.
  const bool by_columns =
      !in_strips && shape.from_end(1) <= kFewColumns && shape.from_end(2) >= kLongColumn;
  return by_columns ? Layout::column_major(b.dtype, shape) : Layout(b.dtype, shape);
}

}  // namespace

PackedOperand::PackedOperand(const ConstView& b, Isa isa)
    : format_(isa, checked(b, "B").dtype),
      in_strips_(gains_from_strips(b, format_)),
      layout_(padded_layout(b, format_, in_strips_)),
      bytes_(layout_.size() * size_of(b.dtype)),
      memory_(allocate(bytes_, "a packed B")) {
  if (in_strips_) {
    std::memset(memory_.get(), 0, bytes_);
    layout_.strides.from_end(1) = std::min(layout_.shape.from_end(2), kSumBlock);
    layout_.shape = b.shape;
  }
  copy({const_cast<void*>(b.data), b}, Direction::pack);
}

void PackedOperand::unpack(const View& to) const {
  if (checked(to, "the copy").shape != layout_.shape || to.dtype != layout_.dtype) {
    fail("the packed B is ", to_string(layout_.shape), " in ", name(layout_.dtype),
         ", but the copy is ", to_string(to.shape), " in ", name(to.dtype));
  }
  if (bytes_ > 0) require_distinct_elements(to, "the copy");
  copy(to, Direction::unpack);
}

void PackedOperand::copy(const View& plain, Direction direction) const {
  if (bytes_ == 0) return;
  const std::int64_t size = format_.element_bytes;
  const std::int64_t k = plain.shape.from_end(2);
  const std::int64_t n = plain.shape.from_end(1);
  const auto block = [&](const Layout& layout, void* data, std::int64_t matrix, std::int64_t row,
                         std::int64_t column) {
    std::int64_t offset = row * layout.strides.from_end(2) + column * layout.strides.from_end(1);
    for (int axis = 3; axis <= layout.shape.size(); ++axis) {
      offset += matrix % layout.shape.from_end(axis) * layout.strides.from_end(axis);
      matrix /= layout.shape.from_end(axis);
    }
    const auto step = [&](int axis) {
      return layout.shape.from_end(axis) > 1 ? layout.strides.from_end(axis) * size : 0;
    };
    return Grid{static_cast<char*>(data) + offset * size, 0, step(2), step(1)};
  };
  const auto transfer = [&](const Grid& packed, const Grid& given, std::int64_t rows,
                            std::int64_t columns) {
    const bool packs = direction == Direction::pack;
    copy_elements(packs ? packed : given, packs ? given : packed, {1, rows, columns}, size);
  };
  const std::int64_t width = format_.prepacked_vectors() * format_.lanes;
  const std::int64_t in_word = in_strips_ ? format_.word_bytes / size : 1;
  for (std::int64_t matrix = 0; matrix < plain.size() / (k * n); ++matrix) {
    // A dense copy goes by the same blocks, which stay in cache if it transposes.
    for (std::int64_t row = 0; row < k; row += kSumBlock) {
      for (std::int64_t column = 0; column < n; column += width) {
        const std::int64_t columns = std::min(width, n - column);
        Grid packed = block(layout_, memory_.get(), matrix, row, column);
        Grid given = block(plain, plain.data, matrix, row, column);
        if (in_strips_) {
          packed = {packed.data, 0, round_up(columns, format_.lanes) * format_.word_bytes,
                    format_.word_bytes};
        }
        // With two rows in a word, the even ones go first and then the odd.
        for (std::int64_t part = 0; part < in_word; ++part) {
          transfer({packed.data + part * size, 0, packed.row, packed.column},
                   {given.data + part * given.row, 0, in_word * given.row, given.column},
                   ceil_div(std::min(kSumBlock, k - row) - part, in_word), columns);
        }
      }
    }
  }
}

}  // namespace batchmm::cpu
