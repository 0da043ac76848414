// Records as text. Every function that returns lines ends each with a newline.
#pragma once

#include <string>

#include "batchmm/record.hpp"

namespace batchmm::cli {

/// Empty for a blank field.
std::string value_of(const Field& field);

/// A line for each field.
std::string render_list(const Record& record);

std::string render_csv_header(const Record& record);
std::string render_csv_row(const Record& record);

/// The main fields only, in aligned columns. Measured times go in lines of their own, under the
/// predicted ones.
std::string render_columns_header(const Record& record);
std::string render_columns_row(const Record& record);

std::string render_json(const Record& record);

}  // namespace batchmm::cli
