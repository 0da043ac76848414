// The header of NumPy's .npy format, versions 1 to 3.
#pragma once

#include <string>
#include <string_view>

#include "batchmm/view.hpp"
#include "cases/input_file.hpp"

namespace batchmm::cli {

struct NpyHeader {
  DType dtype = DType::f32;
  bool foreign_byte_order = false;
  bool fortran_order = false;
  Dims shape;

  /// Of the data as the file holds it, with elements of type `as`.
  [[nodiscard]] Layout layout(DType as) const;
};

/// Leaves `file` at the data. Throws Error, with the cause, for anything but an array of floats.
NpyHeader read_npy_header(cases::InputFile& file);
/// The Python dictionary within a header.
NpyHeader parse_npy_dictionary(std::string_view text);

/// All that comes before the data of a dense row-major array.
std::string format_npy_header(DType dtype, const Dims& shape);

}  // namespace batchmm::cli
