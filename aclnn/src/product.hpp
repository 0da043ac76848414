// The steps of a product whose operands have been checked.
#pragma once

#include <functional>

#include "executor.hpp"

namespace batchmm::aclnn {

/// out = alpha * a @ b + beta * addend
struct Product {
  const Operand& a;
  const Operand& b;
  const Operand& out;
  std::int8_t cube_math_type;
  const Operand* addend = nullptr;  ///< Null if it is not read.
  float alpha = 1, beta = 1;
  bool sums_batch = false;
  bool reads_operands = true;  ///< Otherwise their product counts as zero.
};

/// Refuses an unknown cubeMathType, even for an empty product.
void add_steps(Executor& executor, const Product& product);

/// Plans for the target and, if a profile is asked for, logs each run.
Plan plan_and_log(Executor& executor, Options options,
                  const std::function<Plan(const Options&)>& make_plan);

}  // namespace batchmm::aclnn
