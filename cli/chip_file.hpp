#pragma once

#include <string>

#include "batchmm/record.hpp"

namespace batchmm::cli {

/// The fields of a flat JSON object, which the library validates; "name" defaults to the file's.
/// Throws Error for any other content.
Record read_chip_file(const std::string& path);

}  // namespace batchmm::cli
