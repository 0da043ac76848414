// Facts about the memory that one layout covers.
#pragma once

#include <cstdint>
#include <string_view>

#include "batchmm/view.hpp"

namespace batchmm {

/// Bytes relative to a tensor's data pointer; empty for a tensor without elements.
struct Footprint {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] bool empty() const { return begin == end; }
};

/// Also checks the layout, calling the tensor `operand` in errors. Once this has passed, no offset
/// into the tensor overflows.
Footprint checked_footprint(const Layout& layout, std::string_view operand);

/// Whether a matrix is stated to be stored transposed, or its strides show it.
bool is_transposed(const Layout& layout);

/// Throws if two elements of a checked layout share an address.
void require_distinct_elements(const Layout& layout, std::string_view operand);

}  // namespace batchmm
