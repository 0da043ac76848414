#include "chip_file.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "cases/input_file.hpp"
#include "cases/reject.hpp"
#include "cases/text.hpp"

namespace batchmm::cli {
namespace {

using cases::excerpt;
using cases::reject;
using Json = nlohmann::ordered_json;

// A description takes a few hundred bytes; this ends an endless stream.
constexpr std::size_t kMaxChipKiB = 64;

/// Looks at the parser's events, since a repeated key leaves no trace in its result.
Json parse_flat_object(const std::string& text) {
  using Event = Json::parse_event_t;
  std::set<std::string> keys;
  std::string key;
  const auto require_flat = [&](int depth, Event event, const Json& parsed) {
    if (depth == 0) {
      if (event == Event::object_start || event == Event::object_end) return true;
      reject("a chip is one JSON object, as 'batchmm info --target 950pr --json' prints");
    }
    if (event == Event::key) {
      key = parsed.get<std::string>();
      if (!keys.insert(key).second) reject("field {} is given twice", excerpt(key));
    } else if (event != Event::value || parsed.is_null()) {
      reject("field {} must be a number, text, true or false", excerpt(key));
    }
    return true;
  };
  try {
    return Json::parse(text, require_flat);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();  // After "[json.exception.KIND] ".
    reject("it is not JSON in UTF-8: {}", message.substr(message.find(' ') + 1));
  }
}

Field field_of(const std::string& key, const Json& value) {
  if (value.is_string()) return {key, value.get<std::string>()};
  if (value.is_boolean()) return {key, std::int64_t{value.get<bool>()}};
  const bool too_large = value.is_number_unsigned() && value.get<std::uint64_t>() > INT64_MAX;
  if (value.is_number_float() || too_large) return {key, value.get<double>()};
  return {key, value.get<std::int64_t>()};
}

}  // namespace

Record read_chip_file(const std::string& path) {
  const std::string text = cases::InputFile(path).read_text(kMaxChipKiB << 10);
  if (text.size() == kMaxChipKiB << 10) reject("a chip file must be under {} KiB", kMaxChipKiB);
  const Json object = parse_flat_object(text);
  Record chip;
  for (const auto& [key, value] : object.items()) chip.push_back(field_of(key, value));
  return chip;
}

}  // namespace batchmm::cli
