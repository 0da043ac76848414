// The element types, and the two 16-bit number formats that C++20 lacks.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <string_view>

#include "batchmm/export.h"

namespace batchmm {

/// Integer sums wrap around, so the same four types serve unsigned numbers.
enum class DType { f32, f64, bf16, f16, i8, i16, i32, i64 };

constexpr bool is_integer(DType dtype) { return dtype >= DType::i8; }

/// Bytes in one element.
constexpr int size_of(DType dtype) {
  switch (dtype) {
    case DType::f32:
    case DType::i32: return 4;
    case DType::f64:
    case DType::i64: return 8;
    case DType::i8: return 1;
    default: return 2;
  }
}

BATCHMM_API std::string_view name(DType dtype);
/// The inverse of name() for the floating-point types; throws Error for any other text.
BATCHMM_API DType parse_dtype(std::string_view text);

/// A 16-bit binary floating-point number, for storage. Conversions use integers, so no
/// floating-point mode affects them.
template <int FractionBits>
struct Half {
  std::uint16_t bits;

  Half() = default;
  /// Rounds to nearest, ties to even.
  constexpr explicit Half(double value) : bits(round(std::bit_cast<std::uint64_t>(value))) {}

  /// Exact.
  constexpr explicit operator float() const {
    const std::uint32_t sign = (bits & 0x8000U) << 16;
    std::uint32_t magnitude = bits & 0x7fffU;
    std::uint32_t rebias = 127 - kBias;
    if (magnitude >= kInfinity) {
      rebias *= 2;
    } else if (magnitude == 0) {
      rebias = 0;
    } else {
      for (; magnitude < (1U << FractionBits) && rebias > 0; --rebias) magnitude *= 2;
    }
    return std::bit_cast<float>(sign | ((magnitude << (23 - FractionBits)) + (rebias << 23)));
  }
  constexpr explicit operator double() const { return static_cast<float>(*this); }

 private:
  static constexpr int kBias = (1 << (14 - FractionBits)) - 1;
  static constexpr std::uint32_t kInfinity = (0x7fffU >> FractionBits) << FractionBits;

  static constexpr std::uint16_t round(std::uint64_t wide) {
    constexpr std::uint64_t kLeadingOne = std::uint64_t{1} << 52;
    const std::uint64_t sign = (wide >> 48) & 0x8000U;
    const std::uint64_t fraction = wide & (kLeadingOne - 1);
    const int exponent = static_cast<int>((wide >> 52) & 0x7ffU) - 1023;
    if (exponent == 1024 && fraction != 0) return static_cast<std::uint16_t>(sign | 0x7fffU);
    // Subnormal results share the least exponent and keep fewer bits.
    const int kept_exponent = std::max(exponent, 1 - kBias);
    const int dropped = std::min(52 - FractionBits + kept_exponent - exponent, 54);
    const std::uint64_t significand = kLeadingOne | fraction;
    const std::uint64_t below_half = (std::uint64_t{1} << (dropped - 1)) - 1;
    const std::uint64_t kept =
        (significand + below_half + ((significand >> dropped) & 1)) >> dropped;
    const std::uint64_t magnitude =
        (static_cast<std::uint64_t>(kept_exponent + kBias - 1) << FractionBits) + kept;
    return static_cast<std::uint16_t>(sign | std::min<std::uint64_t>(magnitude, kInfinity));
  }
};

using bf16 = Half<7>;
using f16 = Half<10>;

template <class T>
concept FloatElement = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, bf16> ||
                       std::same_as<T, f16>;

template <class T>
concept Element = FloatElement<T> || (std::integral<T> && !std::same_as<T, bool> &&
                                      !std::same_as<T, char> && sizeof(T) <= 8);

template <Element T>
inline constexpr DType dtype_of = std::same_as<T, float>    ? DType::f32
                                  : std::same_as<T, double> ? DType::f64
                                  : std::same_as<T, bf16>   ? DType::bf16
                                  : std::same_as<T, f16>    ? DType::f16
                                  : sizeof(T) == 1          ? DType::i8
                                  : sizeof(T) == 2          ? DType::i16
                                  : sizeof(T) == 4          ? DType::i32
                                                            : DType::i64;

/// Calls `function` with a zero of the C++ type that a floating-point `dtype` names.
template <class Function>
constexpr decltype(auto) visit(DType dtype, Function&& function) {
  if (dtype == DType::f32) return function(float{});
  if (dtype == DType::f64) return function(double{});
  if (dtype == DType::bf16) return function(bf16{});
  return function(f16{});
}

}  // namespace batchmm
