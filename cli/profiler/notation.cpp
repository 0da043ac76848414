#include "profiler/notation.hpp"

#include <algorithm>
#include <string>

#include "cases/reject.hpp"
#include "cases/text.hpp"

namespace batchmm::profiler {
namespace {

using cases::excerpt;
using cases::reject;

/// In lower case, and without a prefix that only some versions write.
std::string bare_name(std::string_view text, std::string_view prefix) {
  const std::string name = cases::normalized(text);
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

}  // namespace

bool is_known(std::string_view text) {
  const std::string word = cases::normalized(text);
  return !word.empty() && word != "n/a";
}

TensorList::TensorList(std::string_view cell) {
  // Shapes have a second pair of quotes inside CSV's own.
  cell = cases::trimmed(cell);
  if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) {
    cell = cell.substr(1, cell.size() - 2);
  }
  items_ = cases::split(cell, ';');
}

std::string_view TensorList::operator[](std::size_t index) const {
  return index < items_.size() && is_known(items_[index]) ? items_[index] : "";
}

Dims parse_stored_shape(std::string_view text) {
  std::string extents(text);
  std::ranges::replace(extents, ',', 'x');
  try {
    return cases::parse_shape(extents);
  } catch (const Error&) {
    reject("{} is not a shape such as 8,100,64", excerpt(text));
  }
}

DType parse_data_type(std::string_view text) {
  const std::string name = bare_name(text, "dt_");
  if (name == "float16") return DType::f16;
  if (name == "bf16" || name == "bfloat16") return DType::bf16;
  if (name == "float" || name == "float32") return DType::f32;
  if (name == "double") return DType::f64;
  reject("{} is not FLOAT16, BF16 or FLOAT", excerpt(text));
}

bool is_fractal_nz(std::string_view format) {
  const std::string name = bare_name(format, "format_");
  if (name == "fractal_nz") return true;
  // Frameworks label a row-major tensor by its rank.
  for (const std::string_view row_major : {"", "nd", "ncl", "nchw", "nhwc", "ncdhw", "ndhwc"}) {
    if (name == row_major) return false;
  }
  reject("{} is not ND or FRACTAL_NZ", excerpt(format));
}

}  // namespace batchmm::profiler
