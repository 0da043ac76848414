#include "ascend/operation.hpp"

#include <algorithm>
#include <utility>

#include "problem/fail.hpp"

namespace batchmm::ascend {
namespace {

// The kernels index with 32 bits.
constexpr std::int64_t kExtentLimit = std::int64_t{1} << 31;

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw Error(ErrorCode::unsupported, concat("BatchMatMulV3 ", parts...));
}

void check_types(const Arithmetic& arithmetic, const AscendOptions& options, const Chip& chip) {
  const DType input = arithmetic.dtype[kA];
  if (input == DType::f64 || is_integer(input))
    refuse("takes f16, bf16 or f32, but A and B are ", name(input));
  if (options.determinism < 0) fail("the determinism level is ", options.determinism, ", below 0");
  if (!chip.is_reserved()) return;
  for (int operand = 0; operand < kOperandCount; ++operand) {
    if (arithmetic.dtype[operand] != DType::f16) {
      refuse("takes only f16 on the reserved platform, but ", kOperandNames[operand], " is ",
             name(arithmetic.dtype[operand]));
    }
  }
  if (options.b_nz) refuse("takes only ND on the reserved platform, but B is NZ");
  if (options.shift < 0) fail("the fixed-point shift is ", options.shift, ", below 0");
}

void check_extent(const char* axis, std::int64_t extent, std::int64_t least) {
  if (extent < least || extent >= kExtentLimit) {
    refuse("needs ", axis, " from ", least, " to 2^31 - 1, but it is ", extent);
  }
}

// `rows` and `columns` are the operand's last two axes as it is stored.
Form form_of(const Problem& problem, Operand operand, const Axis& rows, const Axis& columns) {
  if (problem.footprint[operand].empty()) return Form::dense;
  const auto own_extent = [=](const BatchLevel& level) {
    return operand == kA   ? level.a_extent
           : operand == kB ? level.b_extent
           : level.summed  ? 1
                           : level.axis.extent;
  };
  std::int64_t expected = 1;
  const auto follows = [&](std::int64_t extent, const Axis& axis) {
    return extent == 1 || axis.stride[operand] == std::exchange(expected, expected * extent);
  };
  bool dense = follows(columns.extent, columns) && follows(rows.extent, rows);
  for (int d = 1; dense && d <= problem.batch.size(); ++d) {
    dense = follows(own_extent(problem.batch.from_end(d)), problem.batch.from_end(d).axis);
  }
  if (dense) return Form::dense;

  if (operand == kC || (operand == kA ? problem.rank_a : problem.rank_b) != 3) return Form::strided;
  const BatchLevel& batch = problem.batch.from_end(1);
  expected = 1;
  const bool interleaved = std::min({rows.extent, columns.extent, own_extent(batch)}) > 1 &&
                           follows(columns.extent, columns) &&
                           follows(own_extent(batch), batch.axis) && follows(rows.extent, rows);
  return interleaved ? Form::interleaved : Form::strided;
}

}  // namespace

Operation::Operation(const Problem& problem, const AscendOptions& options, const Chip& chip,
                     bool folds_inner)
    : options(options),
      m(problem.m.extent),
      n(problem.n.extent),
      k(problem.k.extent),
      trans_a(problem.trans_a),
      trans_b(problem.trans_b),
      a_form(trans_a ? form_of(problem, kA, problem.k, problem.m)
                     : form_of(problem, kA, problem.m, problem.k)),
      b_form(trans_b ? form_of(problem, kB, problem.n, problem.k)
                     : form_of(problem, kB, problem.k, problem.n)),
      c_form(form_of(problem, kC, problem.m, problem.n)),
      vector_epilogue(problem.arithmetic.alpha != 1 || problem.arithmetic.has_addend ||
                      problem.sums_batch()),
      has_bias(problem.arithmetic.has_bias && !vector_epilogue),
      element_bytes(size_of(problem.arithmetic.dtype[kA])),
      output_element_bytes(vector_epilogue ? kSumBytes : size_of(problem.arithmetic.dtype[kC])),
      bias_element_bytes(size_of(problem.arithmetic.dtype[kBias])) {
  check_types(problem.arithmetic, options, chip);
  if (chip.is_reserved() && vector_epilogue)
    refuse("gives only f16 on the reserved platform, so it takes no alpha, beta or summed batch");
  if (options.b_nz && b_form != Form::dense)
    refuse("needs an NZ B to be dense, but its strides are not");
  check_extent("M", m, 1);
  check_extent("N", n, 1);
  check_extent("K", k, 0);
  if (k == 0 && has_bias) refuse("takes K = 0 only without a bias");
  if (has_bias && chip.bias_table_bytes == 0)
    refuse("takes no bias on a chip without a bias table");
  take_batch_levels(problem);

  if (folds_inner && trans_a) refuse("cannot fold the batches of a transposed A into M");
  if (!trans_a && (b_batches == 1 || folds_inner)) {
    folded_batches = foldable_batches();
    for (int level = kBatchLevels - 1; level >= 0 && b_levels[level] == 1; --level)
      a_levels[level] = 1;
    m *= folded_batches;
    a_batches /= folded_batches;
    batches /= folded_batches;
    check_extent("M, with the batch folded into it,", m, 1);
  }
  if (has_bias) check_bias_batch(problem);

  // Padding can multiply a size by 256. Past this, no chip could address it and sums could
  // overflow.
  constexpr double kMaxPaddedBytes = 0x1p58;
  const double matrix_elements = static_cast<double>(padded(m) + padded(n)) * padded(k) +
                                 static_cast<double>(padded(m)) * padded(n);
  if (batches * matrix_elements * kSumBytes > kMaxPaddedBytes)
    refuse("cannot address these operands once they are padded to 16");
}

std::int64_t Operation::batches_inside(int level) const {
  std::int64_t count = 1;
  while (++level < kBatchLevels) count *= std::max(a_levels[level], b_levels[level]);
  return count;
}

std::int64_t Operation::foldable_batches() const {
  std::int64_t count = 1;
  for (int level = kBatchLevels - 1; level >= 0 && b_levels[level] == 1 && !trans_a; --level)
    count *= a_levels[level];
  return count;
}

void Operation::take_batch_levels(const Problem& problem) {
  for (const auto& [operand, rank] : {std::pair('A', problem.rank_a), {'B', problem.rank_b}}) {
    if (rank - 2 > kBatchLevels)
      refuse("takes at most ", kBatchLevels, " batch levels, but ", operand, " has ", rank - 2);
  }
  int level = kBatchLevels - problem.batch.size();
  for (const BatchLevel& given : problem.batch) {
    if (given.axis.extent == 0) refuse("takes no batch extent of 0");
    a_batches *= a_levels[level] = given.a_extent;
    b_batches *= b_levels[level] = given.b_extent;
    batches *= given.axis.extent;
    ++level;
  }
}

void Operation::check_bias_batch(const Problem& problem) {
  if (problem.rank_bias < 3) return;
  Levels bias_levels{1, 1, 1, 1};
  std::transform(problem.batch.begin(), problem.batch.end(),
                 bias_levels.end() - problem.batch.size(),
                 [](const BatchLevel& level) { return level.bias_extent; });
  if (!paired() || bias_levels != a_levels) {
    refuse("needs a bias that has batch axes to have the same ones as both A and B",
           folded_batches > 1 ? ", whose batch is folded into M here" : "");
  }
  batched_bias = batches > 1;
}

}  // namespace batchmm::ascend
