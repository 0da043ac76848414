// Apart from the other forms, because the JSON library is slow to compile.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "render.hpp"

namespace batchmm::cli {
namespace {

// Building a JSON object takes longer than planning, so the library gets only the values that are
// hard to write.

void append(std::string& line, std::monostate /*blank*/) { line += "null"; }

void append(std::string& line, std::int64_t number) {
  const fmt::format_int digits(number);
  line.append(digits.data(), digits.size());
}

void append(std::string& line, double number) { line += nlohmann::json(number).dump(); }

void append(std::string& line, const std::string& text) {
  const auto is_plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  };
  if (std::ranges::all_of(text, is_plain)) {
    ((line += '"') += text) += '"';
    return;
  }
  // A name in a table may be in any encoding, and JSON must be UTF-8.
  line += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::string render_json(const Record& record) {
  std::string line = "{";
  for (const Field& field : record) {
    if (&field != &record.front()) line += ',';
    append(line, field.name);
    line += ':';
    std::visit([&](const auto& value) { append(line, value); }, field.value);
  }
  line += "}\n";
  return line;
}

}  // namespace batchmm::cli
