// Which shapes the published full-load kernel takes.
#pragma once

#include <cstdint>
#include <string>

#include "batchmm/batchmm.hpp"
#include "full_load/arguments.hpp"

namespace batchmm::full_load {

inline constexpr DType kType = DType::bf16;
/// The rows and the columns of a tile of C.
inline constexpr std::int64_t kTile = 256;

struct Eligibility {
  /// Throws Error, naming each condition that fails.
  Eligibility(const Arguments& arguments, const Record& chip);

  std::int64_t cores;
  std::int64_t tiles;
  std::int64_t resident_bytes;
  /// False for an operand of more than a tile's lines, which passes only with one tile a core.
  bool stays_resident;
  std::string explanation;  ///< Lines of text.
};

}  // namespace batchmm::full_load
