#include "batchmm/dtype.hpp"

#include <array>

#include "problem/names.hpp"

namespace batchmm {
namespace {
constexpr std::array<std::string_view, 8> kNames{"f32", "f64", "bf16", "f16",
                                                 "i8",  "i16", "i32",  "i64"};
}

std::string_view name(DType dtype) { return kNames.at(static_cast<std::size_t>(dtype)); }

DType parse_dtype(std::string_view text) {
  return parse_name<DType>("dtype", std::span(kNames).first(static_cast<std::size_t>(DType::i8)),
                           text);
}

}  // namespace batchmm
