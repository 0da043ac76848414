#include "cpu/run/converter.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "cpu/kernels/dispatch.hpp"
#include "cpu/runtime/float_mode.hpp"
#include "cpu/runtime/host.hpp"
#include "cpu/runtime/threads.hpp"
#include "cpu/strategies/copy.hpp"
#include "plan/indexing.hpp"

namespace batchmm::cpu {
namespace {

using Run = Converter::Run;

// A few microseconds of work: the least that a thread takes.
constexpr std::int64_t kPiece = 1 << 15;

template <class T>
constexpr bool kIsHalf = FloatElement<T> && sizeof(T) == 2;

template <class To, class From>
To cast(From value) {
  if constexpr (kIsHalf<From>) {
    return cast<To>(static_cast<float>(value));
  } else if constexpr (std::integral<To> && std::floating_point<From>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    return value <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(value);
  } else if constexpr (kIsHalf<To>) {
    if constexpr (std::integral<From> && sizeof(From) == 8) {
      // The bits that a double would round away become one, so that only the second rounding
      // counts.
      const bool inexact = std::abs(static_cast<double>(value)) >= 0x1p53 && (value & 0x7ff) != 0;
      if (inexact) value = (value & ~From{0x7ff}) | 0x800;
    }
    return To(static_cast<double>(value));
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): an i8 is a number
  }
}

template <class From, class To>
void cast_run(const char* from, char* to, const Run& run) {
  for (std::int64_t i = 0; i < run.extent; ++i) {
    *reinterpret_cast<To*>(to + i * run.to_step) =
        cast<To>(*reinterpret_cast<const From*>(from + i * run.from_step));
  }
}

template <int Bytes>
void copy_run(const char* from, char* to, const Run& run) {
  copy_elements({to, 0, 0, run.to_step}, {const_cast<char*>(from), 0, 0, run.from_step},
                {1, 1, run.extent}, Bytes);
}

template <class Half, bool Narrows>
void cast_adjacent(const char* from, char* to, const Run& run) {
  // The instruction that rounds to bf16 flushes subnormals.
  const Isa isa = host_machine().isa == Isa::avx512_bf16 ? Isa::avx512 : host_machine().isa;
  kernels_for(isa, dtype_of<Half>).convert(from, to, run.extent, Narrows);
}

template <class Function>
Converter::RunKernel visit_any(DType dtype, bool is_unsigned, Function function) {
  switch (dtype) {
    case DType::i8: return is_unsigned ? function(std::uint8_t{}) : function(std::int8_t{});
    case DType::i16: return is_unsigned ? function(std::uint16_t{}) : function(std::int16_t{});
    case DType::i32: return is_unsigned ? function(std::uint32_t{}) : function(std::int32_t{});
    case DType::i64: return is_unsigned ? function(std::uint64_t{}) : function(std::int64_t{});
    default: return visit(dtype, function);
  }
}

Converter::RunKernel kernel_for(DType from, DType to, Signs signs, const Run& run) {
  const bool adjacent = run.from_step == size_of(from) && run.to_step == size_of(to);
  return visit_any(from, signs.from_unsigned, [&]<class From>(From) {
    return visit_any(to, signs.to_unsigned, [&]<class To>(To) -> Converter::RunKernel {
      if constexpr (dtype_of<From> == dtype_of<To>) {
        return copy_run<sizeof(To)>;
      } else if constexpr (kIsHalf<From> && std::same_as<To, float>) {
        return adjacent ? cast_adjacent<From, false> : cast_run<From, To>;
      } else if constexpr (kIsHalf<To> && std::same_as<From, float>) {
        return adjacent ? cast_adjacent<To, true> : cast_run<From, To>;
      } else {
        return cast_run<From, To>;
      }
    });
  });
}

}  // namespace

Converter::Converter(const Layout& from, const Layout& to, Signs signs) {
  SmallVector<Run, kMaxRank> axes;
  for (int i = 0; i < to.shape.size(); ++i) {
    if (to.shape[i] > 1) {
      axes.push_back(
          {to.shape[i], from.strides[i] * size_of(from.dtype), to.strides[i] * size_of(to.dtype)});
    }
  }
  std::ranges::sort(axes, std::greater(), [](const Run& axis) { return std::abs(axis.to_step); });
  outer_.push_back({1, 0, 0});
  inner_ = {1, 0, 0};
  for (const Run& axis : axes) {
    const bool continues = inner_.from_step == axis.extent * axis.from_step &&
                           inner_.to_step == axis.extent * axis.to_step;
    if (!continues && inner_.extent > 1) outer_.push_back(inner_);
    inner_ = {axis.extent * (continues ? inner_.extent : 1), axis.from_step, axis.to_step};
  }
  kernel_ = kernel_for(from.dtype, to.dtype, signs, inner_);
}

void Converter::run(const char* from, char* to) const {
  std::int64_t rows = 1;
  for (const Run& axis : outer_) rows *= axis.extent;
  const std::int64_t pieces = ceil_div(inner_.extent, kPiece);
  // Also the first to read BATCHMM_ISA, whose error no thread may throw.
  static_cast<void>(host_machine());
  const int parts = team_size(static_cast<int>(
      std::clamp<std::int64_t>(rows * inner_.extent / kPiece, 1, default_threads())));
  run_parts(parts, [&](int part) {
    const FloatMode mode(DType::f32);
    const Range share = even_share(rows * pieces, parts, part);
    for (std::int64_t unit = share.begin; unit < share.end; ++unit) {
      const char* source = from;
      char* target = to;
      const auto move = [&](const Run& axis, std::int64_t position) {
        source += position * axis.from_step;
        target += position * axis.to_step;
      };
      const Range piece = even_share(inner_.extent, pieces, unit % pieces);
      unravel(outer_, unit / pieces, move);
      move(inner_, piece.begin);
      kernel_(source, target, {piece.size(), inner_.from_step, inner_.to_step});
    }
  });
}

}  // namespace batchmm::cpu
