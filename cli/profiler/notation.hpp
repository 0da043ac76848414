// How the profiler writes tensors. Each parser throws Error, quoting the text, if it cannot read
// it.
#pragma once

#include <string_view>
#include <vector>

#include "batchmm/view.hpp"

namespace batchmm::profiler {

/// Whether the profiler had a value to write: the text is neither blank nor N/A.
bool is_known(std::string_view text);

/// A cell that lists an operator's inputs or outputs; it refers to the cell's text.
class TensorList {
 public:
  explicit TensorList(std::string_view cell);
  /// Empty for an optional tensor that is left out.
  [[nodiscard]] std::string_view operator[](std::size_t index) const;

 private:
  std::vector<std::string_view> items_;
};

/// "8,100,64".
Dims parse_stored_shape(std::string_view text);
/// "DT_BF16" or "FLOAT16".
DType parse_data_type(std::string_view text);
/// True for FRACTAL_NZ, and false for a row-major format or none.
bool is_fractal_nz(std::string_view format);

}  // namespace batchmm::profiler
