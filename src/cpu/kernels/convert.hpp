// Between f32 and a 16-bit type.
#pragma once

#include "cpu/kernels/format.hpp"

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

template <class From, class To>
void convert_as(const char* from, char* to, std::int64_t count) {
  // Rounding takes NaNs to be quiet, as those of any arithmetic are.
  const auto one = in_register(From::broadcast(1));
  const auto convert_vector = [&](std::int64_t i, auto... mask) {
    To::store(to + i * To::kBytes, From::load(from + i * From::kBytes, mask...) * one, mask...);
  };
  std::int64_t i = 0;
  for (; i + From::kLanes <= count; i += From::kLanes) convert_vector(i);
  if (i < count) convert_vector(i, From::mask(count - i));
}

template <class F>
[[gnu::flatten]] void convert(const char* from, char* to, std::int64_t count, bool narrows) {
  if (narrows) return convert_as<typename F::Sums, F>(from, to, count);
  convert_as<F, typename F::Sums>(from, to, count);
}

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
