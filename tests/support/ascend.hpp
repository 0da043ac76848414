// Problems for the Ascend planner, stated as its users state them.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>

#include "problem/fail.hpp"
#include "support/tensor.hpp"

namespace batchmm::test {

inline bool one_in(Random& random, int chances) { return draw(random, 1, chances) == 1; }

struct AscendCase {
  Dims a, b;
  DType dtype = DType::f16;
  bool trans_a = false;
  bool trans_b = false;
  bool bias = false;
  Options options{.target = "950pr"};

  /// Calls `function(a, b, c, options)` with the layouts.
  template <class Function>
  auto apply(const Function& function) const {
    Options all = options;
    if (bias) all.bias = ConstView(nullptr, Layout(dtype, {b.from_end(1)}));
    return function(trans_a ? column_major(dtype, a) : Layout(dtype, a),
                    trans_b ? column_major(dtype, b) : Layout(dtype, b),
                    Layout(dtype, product_shape(a, b)), all);
  }

  [[nodiscard]] Plan plan() const {
    return apply([](const auto&... arguments) { return Plan(arguments...); });
  }
};

/// Empty for a field that does not apply.
inline std::string text_of(const Record& record, std::string_view name) {
  const auto field = std::ranges::find(record, name, &Field::name);
  if (field == record.end()) throw std::out_of_range(concat("no field ", name));
  return std::visit(
      []<class Value>(const Value& value) {
        if constexpr (std::is_same_v<Value, std::monostate>) {
          return std::string();
        } else {
          return concat(value);
        }
      },
      field->value);
}

}  // namespace batchmm::test
