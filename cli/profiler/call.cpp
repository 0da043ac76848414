#include "profiler/call.hpp"

#include <utility>

#include "cases/reject.hpp"

namespace batchmm::profiler {
namespace {

using cases::reject;

// FRACTAL_NZ stores a matrix as four axes: [column blocks, row blocks, 16 rows, 32 bytes].
constexpr int kFractalAxes = 4;
constexpr std::int64_t kFractalRows = 16;
constexpr std::int64_t kFractalRowBytes = 32;

Dims swapped_if(bool transposed, Dims shape) {
  if (transposed) std::swap(shape.from_end(2), shape.from_end(1));
  return shape;
}

Dims fractal_shape(Dims shape, DType dtype) {
  const auto blocks = [](std::int64_t extent, std::int64_t block) {
    return extent / block + (extent % block != 0 ? 1 : 0);
  };
  const std::int64_t fractal_columns = kFractalRowBytes / size_of(dtype);
  const std::int64_t rows = shape.from_end(2);
  shape.from_end(2) = blocks(shape.from_end(1), fractal_columns);
  shape.from_end(1) = blocks(rows, kFractalRows);
  shape.push_back(kFractalRows);
  shape.push_back(fractal_columns);
  return shape;
}

/// B's logical shape, if it can be stored so beside an A of this depth.
std::optional<Dims> logical_b(const Call& call, std::int64_t depth, bool transposed) {
  if (!call.b_nz) {
    const Dims b = swapped_if(transposed, call.stored_b);
    return b.from_end(2) == depth ? std::optional(b) : std::nullopt;
  }
  // The padding hides B's extents, so they come from A and the output.
  Dims b(std::span(call.stored_b.begin(), call.stored_b.end() - kFractalAxes));
  b.push_back(depth);
  b.push_back(call.output->from_end(1));
  const bool fits = fractal_shape(swapped_if(transposed, b), call.dtype) == call.stored_b;
  return fits ? std::optional(b) : std::nullopt;
}

Dims without_leading_ones(Dims shape) {
  while (shape.size() > 2 && shape[0] == 1) shape.erase(0);
  return shape;
}

void require_ranks(const Call& call) {
  const auto require = [](std::string_view operand, const Dims& shape, int least) {
    if (shape.size() >= least) return;
    reject("{}: its stored shape ({}) needs at least {} axes", operand, to_string(shape), least);
  };
  require("A", call.stored_a, 2);
  require(call.b_nz ? "B in FRACTAL_NZ" : "B", call.stored_b, call.b_nz ? kFractalAxes : 2);
  if (call.output) require("the output", *call.output, 2);
  if (call.b_nz && !call.output) reject("B in FRACTAL_NZ hides N, and no output shape gives it");
}

}  // namespace

std::string identity_of(const Call& call) {
  return fmt::format("{};{};{};{};{};{};{};{};{}", to_string(call.stored_a),
                     to_string(call.stored_b), call.output ? to_string(*call.output) : "",
                     name(call.dtype), name(call.out_dtype),
                     call.bias ? to_string(call.bias->shape) : "",
                     call.bias ? name(call.bias->dtype) : "", call.b_nz, call.hf32);
}

std::vector<cases::Case> readings_of(const Call& call, const cases::Case& defaults) {
  require_ranks(call);
  cases::Case problem = defaults;
  problem.dtype = call.dtype;
  problem.out_dtype = call.out_dtype;
  problem.bias = call.bias.has_value();
  problem.ascend.b_nz = call.b_nz;
  problem.ascend.hf32 = call.hf32;

  std::vector<cases::Case> readings;
  for (const bool trans_a : {defaults.trans_a, !defaults.trans_a}) {
    for (const bool trans_b : {defaults.trans_b, !defaults.trans_b}) {
      problem.a = swapped_if(trans_a, call.stored_a);
      const std::optional<Dims> b = logical_b(call, problem.a.from_end(1), trans_b);
      if (!b) continue;
      const Dims product = without_leading_ones(product_shape(problem.a, *b));
      if (call.output && product != without_leading_ones(*call.output)) continue;
      problem.b = *b;
      problem.trans_a = trans_a;
      problem.trans_b = trans_b;
      readings.push_back(problem);
    }
  }
  if (readings.empty()) {
    reject("no transposes make {} from the stored shapes {} and {}",
           call.output ? "the output " + to_string(*call.output) : "a product",
           to_string(call.stored_a), to_string(call.stored_b));
  }
  return readings;
}

}  // namespace batchmm::profiler
