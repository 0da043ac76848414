// Facts about the memory that one layout covers.
#pragma once

#include <cstdint>
#include <string_view>

#include "batchmm/view.hpp"
#include "problem/fail.hpp"

namespace batchmm {

/// For a tensor that has elements. Throws if its address is null or misaligned.
inline void check_address(const void* data, DType dtype, std::string_view operand) {
  if (data == nullptr) fail(operand, " has elements, but its data is null");
  if ((reinterpret_cast<std::uintptr_t>(data) & (size_of(dtype) - 1)) != 0)
    fail(operand, "'s data is not aligned to its ", size_of(dtype), "-byte elements");
}

/// Whether the ranges of addresses of two tensors meet.
inline bool overlap(const void* x, const Footprint& x_bytes, const void* y,
                    const Footprint& y_bytes) {
  const auto x_at = reinterpret_cast<std::uintptr_t>(x);
  const auto y_at = reinterpret_cast<std::uintptr_t>(y);
  return !x_bytes.empty() && !y_bytes.empty() && x_at + x_bytes.begin < y_at + y_bytes.end &&
         y_at + y_bytes.begin < x_at + x_bytes.end;
}

/// Throws if two elements of a checked layout share an address.
void require_distinct_elements(const Layout& layout, std::string_view operand);

}  // namespace batchmm
