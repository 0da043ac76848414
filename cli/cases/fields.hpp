// Small operations on records.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "batchmm/record.hpp"

namespace batchmm::cases {

using Value = decltype(Field::value);

/// Null if the record has none.
inline const Field* find_field(const Record& record, std::string_view name) {
  const auto found = std::ranges::find(record, name, &Field::name);
  return found == record.end() ? nullptr : &*found;
}

inline bool has_field(const Record& record, std::string_view name) {
  return find_field(record, name) != nullptr;
}

/// Empty if the field is absent, blank or text.
inline std::optional<double> number_in(const Record& record, std::string_view name) {
  const Field* field = find_field(record, name);
  if (field == nullptr) return std::nullopt;
  if (const auto* real = std::get_if<double>(&field->value)) return *real;
  if (const auto* whole = std::get_if<std::int64_t>(&field->value)) return *whole;
  return std::nullopt;
}

/// Empty if the field is absent, blank or a number.
inline std::string_view text_in(const Record& record, std::string_view name) {
  const Field* field = find_field(record, name);
  const auto* text = field ? std::get_if<std::string>(&field->value) : nullptr;
  return text ? std::string_view(*text) : "";
}

inline void append(Record& record, const Record& more) {
  record.insert(record.end(), more.begin(), more.end());
}

}  // namespace batchmm::cases
