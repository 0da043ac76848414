#include "ascend/model/memory.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace batchmm::ascend::model {
namespace {

template <class T>
float widen(T value) {
  if constexpr (std::is_same_v<T, bf16>) {
    return std::bit_cast<float>(std::uint32_t{value.bits} << 16);
  } else {
    return static_cast<float>(value);
  }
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

void Values::saturate(DType dtype) { model::saturate(numbers, dtype); }

Memory::Memory(std::string name, Space space, BufferRole role, std::int64_t bytes,
               std::int64_t grain, void* host)
    : name(std::move(name)),
      role(role),
      grain(grain),
      owned_(host ? 0 : bytes),
      bytes_(host ? static_cast<char*>(host) : owned_.data()),
      fresh_(role == BufferRole::input ? 0 : taint_of(space)),
      marks_(bytes) {
  if (role == BufferRole::input) return;
  for (auto* history : {&writes, &reads, &other_reads})
    *history = Zeroed<std::uint32_t>(bytes / grain);
}

void Memory::load(std::int64_t at, DType dtype, Values& values, std::int64_t first,
                  std::int64_t count) const {
  visit(dtype, [&]<class T>(T element) {
    const char* __restrict bytes = bytes_ + at;
    const Taint* __restrict marks = marks_.data() + at;
    float* __restrict numbers = values.numbers.data() + first;
    Taint* __restrict taints = values.taints.data() + first;
    const Taint fresh = fresh_;
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(&element, bytes + i * sizeof(T), sizeof(T));
      numbers[i] = widen(element);
    }
    for (std::int64_t i = 0; i < count; ++i) {
      Taint taint = 0;
      for (std::size_t byte = 0; byte < sizeof(T); ++byte)
        taint |= marks[i * sizeof(T) + byte] ^ fresh;
      taints[i] = taint;
    }
  });
}

void Memory::store(std::int64_t at, DType dtype, const Values& values, std::int64_t first,
                   std::int64_t count) {
  visit(dtype, [&]<class T>(T /*zero*/) {
    char* __restrict bytes = bytes_ + at;
    Taint* __restrict marks = marks_.data() + at;
    const float* __restrict numbers = values.numbers.data() + first;
    const Taint* __restrict taints = values.taints.data() + first;
    const Taint fresh = fresh_;
    for (std::int64_t i = 0; i < count; ++i) {
      const T element(numbers[i]);
      std::memcpy(bytes + i * sizeof(T), &element, sizeof(T));
      std::memset(marks + i * sizeof(T), taints[i] ^ fresh, sizeof(T));
    }
  });
}

Taint Memory::taint(std::int64_t at, std::int64_t count) const {
  Taint taint = 0;
  for (const Taint mark : std::span(marks_.data() + at, count)) taint |= mark ^ fresh_;
  return taint;
}

void Memory::add_taint(std::int64_t at, std::span<const Taint> each, Taint all) {
  Taint* __restrict marks = marks_.data() + at;
  const Taint fresh = fresh_;
  for (std::size_t i = 0; i < each.size(); ++i)
    marks[i] = ((marks[i] ^ fresh) | each[i] | all) ^ fresh;
}

}  // namespace batchmm::ascend::model
