// Apart from the other forms, because the JSON library is slow to compile.
#include <nlohmann/json.hpp>

#include "render.hpp"

namespace batchmm::cli {

std::string render_json(const Record& record) {
  using Json = nlohmann::ordered_json;
  Json object = Json::object();
  for (const Field& field : record) {
    Json& member = object[field.name];
    std::visit(
        [&]<class Value>(const Value& value) {
          if constexpr (!std::is_same_v<Value, std::monostate>) member = value;
        },
        field.value);
  }
  // A name in a table may be in any encoding, and JSON must be UTF-8.
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace batchmm::cli
