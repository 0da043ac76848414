// How each element type moves between memory and vectors. Like every header of kernels, this one is
// compiled once for each instruction set, after that set's header from src/cpu/isa.
#pragma once

#include <type_traits>
#include <utility>

#include "cpu/isa/vectors.hpp"
#include "cpu/kernels/kernel_set.hpp"

#define BATCHMM_UNROLL _Pragma("GCC unroll 16")
#define BATCHMM_NO_UNROLL _Pragma("GCC unroll 1")

namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE {

// Not std::min: the linker could pick this file's copy, with its wider instructions, for everyone.
inline std::int64_t smaller(std::int64_t left, std::int64_t right) {
  return left < right ? left : right;
}

template <int Value>
using Constant = std::integral_constant<int, Value>;

/// Calls `function.operator()<N>()` for N from 1 to Last.
template <int Last>
constexpr void count_to(auto function) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (function.template operator()<I + 1>(), ...);
  }(std::make_integer_sequence<int, Last>{});
}

/// Gives each lane the one that `Source(lane)` names.
template <auto Source, class Vector>
Vector shuffle(Vector x) {
  return [=]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(x, x, Source(Lane)...);
  }(std::make_integer_sequence<int, sizeof x / sizeof x[0]>{});
}

inline char* at(const Grid& grid, std::int64_t batch, std::int64_t row, std::int64_t column) {
  return grid.data + batch * grid.batch + row * grid.row + column * grid.column;
}

template <class T>
T read(const char* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void write(char* to, T value) {
  __builtin_memcpy(to, &value, sizeof value);
}

/// Hides how an address was found. Otherwise the compiler works out many in advance, or gives each
/// a register of its own, and spills them.
template <class T>
T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

inline std::uintptr_t address(const char* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

inline void prefetch(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): no pointer may hold an address out of bounds
  __builtin_prefetch(reinterpret_cast<const void*>(address));
}

template <int Bytes>
void prefetch_bytes(std::uintptr_t first) {
  BATCHMM_UNROLL
  for (int offset = 0; offset < Bytes; offset += kCacheLine) prefetch(first + offset);
}

template <class Element, bool MayDot = true>
struct Format {
  static constexpr int kBytes = sizeof(Element);
  static constexpr bool kNarrow = kBytes == 2;
  /// Summed in pairs, the odd element first.
  static constexpr bool kPaired = std::is_same_v<Element, bf16>;
  /// A word is such a pair.
  static constexpr bool kDot = kPaired && kUnit.bf16_dot && MayDot;

  using Sum = std::conditional_t<kNarrow, float, Element>;
  using Sums = Format<Sum>;
  using Vector = std::conditional_t<kBytes == 8, F64, F32>;
  using Stored = std::conditional_t<kNarrow, std::uint16_t, Element>;
  using StoredVector = std::conditional_t<kNarrow, U16, Vector>;

  static constexpr int kLanes = kUnit.bytes / sizeof(Sum);
  /// Elements along K in one vector of words.
  static constexpr int kVectorDepth = kDot ? 2 * kLanes : kLanes;

  static Mask mask(std::int64_t lanes) { return first_lanes<Sum>(smaller(lanes, kLanes)); }

  /// For counts of elements along K, and of lanes, that may be left out.
  static std::int64_t or_whole_vector(std::int64_t count = kVectorDepth) { return count; }
  static std::int64_t or_all_lanes(std::int64_t lanes = kLanes) { return lanes; }
  static std::int64_t words(std::int64_t depth) { return word_count(depth, kPaired, kDot); }

  // Subtracting zero keeps -0, which adding would lose; compilers make it a plain broadcast.
  static Vector broadcast(Sum value) { return value - Vector{}; }

  // These two keep bf16's flushing the same on Arm; see neon.hpp.
  static Vector from_double(double value) {
    if (kPaired && __builtin_fabs(value) < 0x1p-125)
      return broadcast(static_cast<Sum>(2 * value) / 2);
    return broadcast(static_cast<Sum>(value));
  }
  static Vector multiply(Vector a, Vector b) { return kPaired ? fma(a, b, -Vector{}) : a * b; }

  /// Calls `function` with the format of elements that are either narrow or sums.
  static void either(bool narrow, auto function) {
    if constexpr (kNarrow) {
      if (narrow) return function(Format{});
    }
    function(Sums{});
  }

  /// A sum that is zero is +0. So the signs of zeros along the way never matter, and kernels may
  /// pad K with zeros or start from their first term.
  /// Only underflow makes a sum from +0 end at -0, and products of f16 cannot underflow in f32.
  static Vector positive_zero(Vector sum) { return kNarrow && !kPaired ? sum : sum + Vector{}; }

  static Vector widen(StoredVector stored) {
    if constexpr (kPaired) {
      return widen_bf16(stored);
    } else if constexpr (kNarrow) {
      return widen_f16(stored);
    } else {
      return stored;
    }
  }

  static StoredVector narrow(Vector value) {
    if constexpr (kPaired) {
      return narrow_bf16(value);
    } else if constexpr (kNarrow) {
      return narrow_f16(value);
    } else {
      return value;
    }
  }

  static StoredVector load_stored(const char* from) { return read<StoredVector>(from); }
  static StoredVector load_stored(const char* from, const Mask& mask) {
    return load_part(reinterpret_cast<const Stored*>(from), mask);
  }

  /// Takes a mask or none; masked lanes are zero, and their memory is not touched.
  static Vector load(const char* from, const auto&... mask) {
    return widen(load_stored(from, mask...));
  }
  static Vector load_one(const char* from) {
    if constexpr (kNarrow) {
      return widen(StoredVector{} + read<Stored>(from));
    } else {
      return broadcast(read<Sum>(from));
    }
  }

  static void store(char* to, Vector value) { write(to, narrow(value)); }
  static void store(char* to, Vector value, const Mask& mask) {
    store_part(reinterpret_cast<Stored*>(to), narrow(value), mask);
  }

  /// Stores adjacent vectors. Takes the lanes of the last one, or nothing for all.
  template <int Vectors>
  static void store_row(char* to, const Vector (&row)[Vectors], auto... last_lanes) {
    constexpr int kStep = kLanes * kBytes;
    // Two vectors of bf16 are rounded and stored as one.
    constexpr int kJoined = kPaired && kUnit.joins_bf16 ? Vectors / 2 * 2 : 0;
    if constexpr (kJoined > 0) {
      BATCHMM_UNROLL
      for (int v = 0; v < kJoined; v += 2) {
        const Vector both = narrow_bf16(row[v], row[v + 1]);
        if (v + 2 < Vectors || sizeof...(last_lanes) == 0) {
          write(to + v * kStep, both);
        } else {
          store_pairs(reinterpret_cast<Stored*>(to + v * kStep), both,
                      kLanes + or_all_lanes(last_lanes...));
        }
      }
    }
    BATCHMM_UNROLL
    for (int v = kJoined; v + 1 < Vectors; ++v) store(to + v * kStep, row[v]);
    if (kJoined < Vectors) store(to + (Vectors - 1) * kStep, row[Vectors - 1], mask(last_lanes)...);
  }

  /// One step of a sum, on words.
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    if constexpr (kDot) {
      return dot_pairs(a, b, sum);
    } else {
      return fma(a, b, sum);
    }
  }

  /// A word of A in every lane. Pairs move as integers, whatever float their bits spell.
  static Vector broadcast_word(const char* from) {
    if constexpr (kDot) {
      return as<F32>(U32{} + read<std::uint32_t>(from));
    } else {
      return broadcast(read<Sum>(from));
    }
  }
  /// The pair that ends an odd K, whose second half may lie outside A.
  static Vector broadcast_half_word(const char* from) {
    return as<Vector>(U32{} + read<std::uint16_t>(from));
  }

  /// Consecutive words of one line, from the next kVectorDepth elements or from `count` of them.
  static Vector load_words(const char* from, auto... count) {
    const Vector words = load_unordered(from, count...);
    return shuffle<[](int lane) { return kPaired && !kDot ? lane ^ 1 : lane; }>(words);
  }
  /// The same in the order of memory, which for widened bf16 is not that of summation.
  static Vector load_unordered(const char* from, auto... count) {
    if constexpr (!kDot) {
      return load(from, mask(count)...);
    } else if constexpr (sizeof...(count) == 0) {
      return read<Vector>(from);
    } else {
      return load_pairs(reinterpret_cast<const Stored*>(from), count...);
    }
  }
};

}  // namespace batchmm::cpu::BATCHMM_ISA_NAMESPACE
