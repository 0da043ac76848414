#include "ascend/model/memory.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ascend/chips/hardware.hpp"

namespace batchmm::ascend::model {
namespace {

// f16 takes branches to widen, so its values are looked up.
const float* f16_values() {
  static const std::vector<float> values = [] {
    std::vector<float> all(1 << 16);
    for (std::size_t bits = 0; bits < all.size(); ++bits)
      all[bits] = static_cast<float>(std::bit_cast<f16>(static_cast<std::uint16_t>(bits)));
    return all;
  }();
  return values.data();
}

template <class T>
auto widener() {
  if constexpr (std::is_same_v<T, f16>) {
    return [values = f16_values()](f16 value) { return values[value.bits]; };
  } else if constexpr (std::is_same_v<T, bf16>) {
    return [](bf16 value) { return std::bit_cast<float>(std::uint32_t{value.bits} << 16); };
  } else {
    return [](T value) { return static_cast<float>(value); };
  }
}

template <class Word>
void transpose_square(void* to, const void* from, Taint flip) {
  constexpr std::size_t kSide = kBlockBytes / sizeof(Word);
  std::array<Word, kSide * kSide> rows;
  std::array<Word, kSide * kSide> columns;
  std::memcpy(rows.data(), from, sizeof(rows));
  const auto flips = static_cast<Word>(flip * 0x01010101U);
  for (std::size_t row = 0; row < kSide; ++row) {
    for (std::size_t column = 0; column < kSide; ++column)
      columns[column * kSide + row] = rows[row * kSide + column] ^ flips;
  }
  std::memcpy(to, columns.data(), sizeof(columns));
}

float largest(DType dtype) {
  if (dtype == DType::f16) return 65504;
  return dtype == DType::bf16 ? 0x1.fep127F : std::numeric_limits<float>::max();
}

}  // namespace

const char* name(Space space) {
  constexpr std::array<const char*, kSpaceCount> kNames{"GM",  "L1", "L0A", "L0B",
                                                        "L0C", "BT", "UB"};
  return kNames[static_cast<int>(space)];
}

std::string describe(Taint taint) {
  std::string text;
  for (int space = 0; space < kSpaceCount; ++space) {
    if (taint & taint_of(Space(space)))
      text += concat(text.empty() ? "" : " and ", name(Space(space)));
  }
  return text;
}

void saturate(std::span<float> numbers, DType dtype) {
  const float limit = largest(dtype);
  for (float& number : numbers) number = std::isnan(number) ? 0 : std::clamp(number, -limit, limit);
}

Memory::Memory(std::string name, Space space, BufferRole role, std::int64_t bytes,
               std::int64_t grain, void* host)
    : name(std::move(name)),
      role(role),
      grain(grain),
      is_global_(space == Space::gm),
      owned_(host ? 0 : bytes),
      bytes_(host ? static_cast<char*>(host) : owned_.data()),
      fresh_(role == BufferRole::input || role == BufferRole::in_out ? 0 : taint_of(space)),
      marks_(is_global_ ? 0 : bytes) {}

void Memory::transpose(std::int64_t to, const Memory& source, std::int64_t from,
                       std::int64_t element_bytes) {
  const std::int64_t count = kBlockBytes / element_bytes * kBlockBytes;
  const auto turn =
      element_bytes == 2 ? transpose_square<std::uint16_t> : transpose_square<std::uint32_t>;
  turn(bytes_ + to, source.bytes_ + from, 0);
  if (source.taint(from, count) == 0) return set_taint(to, count, 0);
  turn(marks_.data() + to, source.marks_.data() + from, fresh_ ^ source.fresh_);
}

void Memory::load(std::int64_t at, DType dtype, Values& values, std::int64_t first,
                  std::int64_t count) const {
  visit(dtype, [&, count]<class T>(T element) {
    const char* __restrict bytes = bytes_ + at;
    float* __restrict numbers = values.numbers.data() + first;
    const auto widen = widener<T>();
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(&element, bytes + i * sizeof(T), sizeof(T));
      numbers[i] = widen(element);
    }
  });
  const std::int64_t size = size_of(dtype);
  Taint* taints = values.taints.data() + first;
  std::fill_n(taints, count, 0);
  if (taint(at, count * size) == 0) return;
  for (std::int64_t i = 0; i < count; ++i) taints[i] = taint(at + i * size, size);
}

void Memory::store(std::int64_t at, DType dtype, const Values& values, std::int64_t first,
                   std::int64_t count) {
  visit(dtype, [&, count]<class T>(T /*zero*/) {
    char* __restrict bytes = bytes_ + at;
    const float* __restrict numbers = values.numbers.data() + first;
    for (std::int64_t i = 0; i < count; ++i) {
      const T element(numbers[i]);
      std::memcpy(bytes + i * sizeof(T), &element, sizeof(T));
    }
  });
  const std::int64_t size = size_of(dtype);
  const std::span taints(values.taints.data() + first, count);
  if (combined(taints) == 0) return set_taint(at, count * size, 0);
  for (std::int64_t i = 0; i < count; ++i) set_taint(at + i * size, size, taints[i]);
}

Taint Memory::taint(std::int64_t at, std::int64_t count) const {
  if (!is_global_) return combined(std::span(marks_.data() + at, count), fresh_);
  Taint all = 0;
  global_marks_.read(at, at + count,
                     [&](std::int64_t, std::int64_t, Taint mark) { all |= mark ^ fresh_; });
  return all;
}

void Memory::set_global_taint(std::int64_t at, std::int64_t count, Taint taint) {
  global_marks_.update(at, at + count,
                       [&](std::int64_t, Taint) -> Taint { return taint ^ fresh_; });
}

void Memory::copy_global_taints(std::int64_t to, const Memory& source, std::int64_t from,
                                std::int64_t count) {
  const auto copy_run = [&](std::int64_t first, std::int64_t end, Taint mark) {
    set_taint(to + first - from, end - first, mark ^ source.fresh_);
  };
  if (source.is_global_) return source.global_marks_.read(from, from + count, copy_run);
  if (source.taint(from, count) == 0) return set_taint(to, count, 0);
  const Taint* marks = source.marks_.data();
  for (std::int64_t first = from, end = from; first < from + count; first = end) {
    while (end < from + count && marks[end] == marks[first]) ++end;
    copy_run(first, end, marks[first]);
  }
}

void Memory::add_taint(std::int64_t at, std::span<const Taint> each, Taint all) {
  Taint* __restrict marks = marks_.data() + at;
  const Taint fresh = fresh_;
  for (std::size_t i = 0; i < each.size(); ++i)
    marks[i] = ((marks[i] ^ fresh) | each[i] | all) ^ fresh;
}

}  // namespace batchmm::ascend::model
