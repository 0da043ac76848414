#include "cases/tensor.hpp"

#include <cstring>
#include <vector>

#include "cases/huge_pages.hpp"
#include "cases/random.hpp"
#include "cases/reject.hpp"

namespace batchmm::cases {
namespace {

constexpr std::size_t kCacheLine = 64;
// NumPy asks for huge pages from this size up, so timings here compare with its arrays'.
constexpr std::size_t kHugePagesFrom = std::size_t{4} << 20;

/// Rounding each 16-bit element would cost more than drawing it.
template <class T>
const std::vector<T>& evenly_spaced() {
  static const std::vector<T> values = [] {
    std::vector<T> table;
    for (int step = -0x8000; step < 0x8000; ++step) table.emplace_back(step * 0x1p-15);
    return table;
  }();
  return values;
}

/// Fills whole 8-byte words, each from one draw.
template <class T>
void fill_words(std::span<std::byte> bytes, Random random) {
  constexpr int kPerWord = sizeof(std::uint64_t) / sizeof(T);
  const T* table = nullptr;
  if constexpr (sizeof(T) == 2) table = evenly_spaced<T>().data();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
    const std::uint64_t bits = random.next();
    T* word = reinterpret_cast<T*>(&bytes[at]);
    for (int i = 0; i < kPerWord; ++i) {
      if constexpr (sizeof(T) == 8) {
        word[i] = static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
      } else if constexpr (sizeof(T) == 4) {
        word[i] = static_cast<float>(static_cast<std::int32_t>(bits >> (32 * i))) * 0x1p-31F;
      } else {
        word[i] = table[(bits >> (16 * i)) & 0xffffU];
      }
    }
  }
}

}  // namespace

Tensor::Tensor(const Layout& layout, int offset)
    : layout_(layout), size_bytes_(layout.size() * size_of(layout.dtype)) {
  const bool huge = size_bytes_ >= kHugePagesFrom;
  const std::size_t alignment = huge ? kHugePage : kCacheLine;
  const std::size_t lead = std::size_t{1} * offset * size_of(layout.dtype);
  // fill_words() writes a whole word at the end.
  const std::size_t used = lead + (size_bytes_ + 7) / 8 * 8;
  const std::size_t capacity = (std::max(used, kCacheLine) + alignment - 1) & -alignment;
  memory_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, capacity)));
  if (!memory_) {
    throw Error(ErrorCode::out_of_memory,
                fmt::format("there is no memory for its {} bytes", size_bytes_));
  }
  if (huge) prefer_huge_pages(memory_.get(), capacity);
  first_ = memory_.get() + lead;
}

void Tensor::fill_random(std::uint64_t seed) {
  visit(layout_.dtype, [&]<class T>(T) { fill_words<T>(bytes(), Random(seed)); });
}

// A number whose bits are all set is a NaN in each of the types.
void Tensor::fill_nan() { std::memset(data(), 0xff, size_bytes_); }

}  // namespace batchmm::cases
