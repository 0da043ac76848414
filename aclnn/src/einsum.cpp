#include "aclnnop/aclnn_einsum.h"
#include "product.hpp"
#include "registry.hpp"

namespace batchmm::aclnn {
namespace {

// The equation with its letters renamed in the order in which they first appear.
std::string renamed(std::string equation) {
  std::string letters;
  for (char& symbol : equation) {
    if (std::string_view(",->").find(symbol) != std::string_view::npos) continue;
    if (letters.find(symbol) == std::string::npos) letters.push_back(symbol);
    symbol = static_cast<char>('a' + letters.find(symbol));
  }
  return equation;
}

Operand checked_operand(const aclTensor* handle, const char* name) {
  Operand operand(handle, name,
                  {ACL_FLOAT, ACL_FLOAT16, ACL_INT16, ACL_UINT16, ACL_INT32, ACL_UINT32, ACL_INT64,
                   ACL_UINT64});
  operand.require_plain();
  if (operand.empty())
    refuse(name, " is ", to_string(operand.shape()), ", but einsum takes no empty tensor");
  return operand;
}

void add_einsum(Executor& executor, const aclTensorList* tensors, const char* equation,
                const aclTensor* output) {
  const auto list = look_up<TensorList>(tensors, "tensors");
  for (const aclTensor* member : list->members) require_present({{"a member of tensors", member}});
  if (list->members.size() != 2)
    refuse("tensors has ", list->members.size(), " members, but must have 2");
  const Operand a = checked_operand(list->members[0], "tensors[0]");
  const Operand b = checked_operand(list->members[1], "tensors[1]");
  const Operand c = checked_operand(output, "output");
  for (const Operand* input : {&a, &b}) {
    if (input->format != ACL_FORMAT_ND)
      refuse(input->name, " has the format ", input->format, ", but must be ND");
    if (input->type != c.type)
      refuse(input->name, " is ", input->type->name, ", but output is ", c.type->name);
  }
  c.require_shape(einsum_shape(equation, a.shape(), b.shape()));
  // batchmm would broadcast an extent of 1 here, but a card would not.
  if (renamed(equation) == "abcd,abced->abce")
    b.require_shape({a.shape()[0], a.shape()[1], a.shape()[2], b.shape()[3], a.shape()[3]});

  for (const Operand* operand : {&a, &b, &c}) executor.uses(*operand);
  const auto make_plan = [&](const Options& options) {
    return einsum_plan(equation, a.layout, b.layout, c.layout, options);
  };
  // The cube has no exact integers, so those are always the CPU's.
  const Plan plan =
      is_integer(c.layout.dtype) ? make_plan({}) : plan_and_log(executor, {}, make_plan);
  executor.then([=](const Run& at) { plan.run(at(a), at(b), at(c)); });
}

}  // namespace
}  // namespace batchmm::aclnn

using namespace batchmm::aclnn;

aclnnStatus aclnnEinsumGetWorkspaceSize(const aclTensorList* tensors, const char* equation,
                                        aclTensor* output, uint64_t* workspaceSize,
                                        aclOpExecutor** executor) {
  return first_phase("aclnnEinsum",
                     {{"tensors", tensors}, {"equation", equation}, {"output", output}},
                     workspaceSize, executor,
                     [&](Executor& steps) { add_einsum(steps, tensors, equation, output); });
}

BATCHMM_SECOND_PHASE(aclnnEinsum)
