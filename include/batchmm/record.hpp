#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace batchmm {

struct Field {
  std::string name;
  /// std::monostate where the field does not apply, as a K split does not to most strategies.
  std::variant<std::monostate, std::int64_t, double, std::string> value;
};

/// A flat report: one row of a table, or one JSON object.
using Record = std::vector<Field>;

}  // namespace batchmm
