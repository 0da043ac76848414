// BatchMatMul, Baddbmm and Addbmm: what each takes.
#include <cmath>

#include "aclnnop/aclnn_addbmm.h"
#include "aclnnop/aclnn_baddbmm.h"
#include "aclnnop/aclnn_batch_matmul.h"
#include "product.hpp"
#include "registry.hpp"

namespace batchmm::aclnn {
namespace {

constexpr DataTypes kFloats{ACL_FLOAT, ACL_FLOAT16, ACL_BF16};

Dims checked_product_shape(const Operand& a, const Operand& b) {
  a.require_rank(3, 3);
  b.require_rank(3, 3);
  const auto mismatch = [&](const char* what) {
    refuse(a.name, " is ", to_string(a.shape()), " and ", b.name, " is ", to_string(b.shape()),
           ": ", what);
  };
  if (a.shape()[2] != b.shape()[1]) mismatch("their K differs");
  if (a.shape()[0] != b.shape()[0] && a.shape()[0] != 1 && b.shape()[0] != 1)
    mismatch("their batches do not broadcast");
  return product_shape(a.shape(), b.shape());
}

void require_one_format(const Operand& x, const Operand& y) {
  if (x.format != y.format)
    refuse(x.name, " has the format ", x.format, ", but ", y.name, " has ", y.format);
}

void check_nz_weight(const Operand& self, const Operand& mat2, const Operand& out) {
  if (!mat2.is_nz() || mat2.tensor->storage.size() != 5)
    refuse("mat2 must be FRACTAL_NZ, with a storage of rank 5");
  if (self.type != mat2.type)
    refuse("self is ", self.type->name, ", but mat2 is ", mat2.type->name);
  if (out.type != self.type && out.type->code != ACL_FLOAT)
    refuse("out is ", out.type->name, ", but must be ", self.type->name, " or FLOAT");
}

aclnnStatus batch_matmul(const char* operation, bool takes_nz_weight, const aclTensor* self_handle,
                         const aclTensor* mat2_handle, aclTensor* out_handle,
                         std::int8_t cube_math_type, std::uint64_t* workspace_bytes,
                         aclOpExecutor** handle) {
  const auto build = [&](Executor& executor) {
    const Operand self(self_handle, "self", takes_nz_weight ? kHalves : kFloats);
    const Operand mat2(mat2_handle, "mat2", kFloats);
    const Operand out(out_handle, "out", kFloats);
    self.require_plain();
    out.require_plain();
    out.require_shape(checked_product_shape(self, mat2));
    if (takes_nz_weight) check_nz_weight(self, mat2, out);
    if (mat2.is_nz()) {
      checked_type(mat2.type->code, "an NZ mat2", kHalves);
      if (mat2.shape()[1] == 1 || mat2.shape()[2] == 1)
        refuse("mat2 is ", to_string(mat2.shape()), ", but in FRACTAL_NZ neither K nor N may be 1");
    }
    add_steps(executor, {self, mat2, out, cube_math_type});
  };
  return first_phase(operation, {{"self", self_handle}, {"mat2", mat2_handle}, {"out", out_handle}},
                     workspace_bytes, handle, build);
}

float value_of(const aclScalar* handle, const char* name) {
  const auto scalar = look_up<Scalar>(handle, name);
  const DataType& type = checked_type(scalar->dtype, name,
                                      {ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_DOUBLE, ACL_BOOL,
                                       ACL_UINT8, ACL_INT8, ACL_INT16, ACL_INT32, ACL_INT64});
  float value = 0;
  convert({&scalar->bits, {type.dtype, {}}}, {&value, Dims{}}, {.from_unsigned = type.is_unsigned});
  return value;
}

void check_addend(const Operand& self, const Dims& result, bool result_is_empty) {
  self.require_rank(0, result.size());
  for (int axis = 1; axis <= self.shape().size(); ++axis) {
    if (self.shape().from_end(axis) != 1 && self.shape().from_end(axis) != result.from_end(axis)) {
      refuse(self.name, " is ", to_string(self.shape()), ", which does not broadcast to ",
             to_string(result));
    }
  }
  if (self.empty() != result_is_empty) {
    refuse(self.name, " is ", to_string(self.shape()), " and the result is ", to_string(result),
           ": only one of them is empty");
  }
}

struct Addition {
  const char* operation;
  bool sums_batch;
  const aclTensor *self, *batch1, *batch2;
  const aclScalar *beta, *alpha;
  std::optional<const aclTensor*> out;  ///< Absent in place.
  std::int8_t cube_math_type;

  aclnnStatus plan(std::uint64_t* workspace_bytes, aclOpExecutor** handle) const {
    return first_phase(operation,
                       {{self_name(), self},
                        {"batch1", batch1},
                        {"batch2", batch2},
                        {"beta", beta},
                        {"alpha", alpha},
                        {"out", out.value_or(self)}},
                       workspace_bytes, handle, [this](Executor& executor) { build(executor); });
  }

  [[nodiscard]] const char* self_name() const { return out ? "self" : "selfRef"; }

  void build(Executor& executor) const {
    const Operand addend(self, self_name(), kFloats);
    const Operand a(batch1, "batch1", kFloats);
    const Operand b(batch2, "batch2", kFloats);
    const Operand c(out.value_or(self), out ? "out" : self_name(), kFloats);
    for (const Operand* operand : {&addend, &a, &b, &c}) operand->require_plain();
    require_one_format(a, b);
    Dims result = checked_product_shape(a, b);
    if (sums_batch) {
      result.erase(0);
    } else {
      require_one_format(a, c);
      if (result[0] != a.shape()[0]) {
        refuse("batch1 has a batch of 1 and batch2 of ", result[0],
               ", but only batch2 may broadcast");
      }
    }
    c.require_shape(result);
    check_addend(addend, result, c.empty());

    Product product{a, b, c, cube_math_type, &addend};
    product.alpha = value_of(alpha, "alpha");
    product.beta = value_of(beta, "beta");
    product.sums_batch = sums_batch;
    if (std::abs(product.beta) <= (sums_batch ? 0 : 0x1p-23F)) product.addend = nullptr;
    product.reads_operands = !sums_batch || product.alpha != 0;
    add_steps(executor, product);
  }
};

}  // namespace
}  // namespace batchmm::aclnn

using namespace batchmm::aclnn;

aclnnStatus aclnnBatchMatMulGetWorkspaceSize(const aclTensor* self, const aclTensor* mat2,
                                             aclTensor* out, int8_t cubeMathType,
                                             uint64_t* workspaceSize, aclOpExecutor** executor) {
  return batch_matmul("aclnnBatchMatMul", /*takes_nz_weight=*/false, self, mat2, out, cubeMathType,
                      workspaceSize, executor);
}

aclnnStatus aclnnBatchMatMulWeightNzGetWorkspaceSize(const aclTensor* self, const aclTensor* mat2,
                                                     aclTensor* out, int8_t cubeMathType,
                                                     uint64_t* workspaceSize,
                                                     aclOpExecutor** executor) {
  return batch_matmul("aclnnBatchMatMulWeightNz", /*takes_nz_weight=*/true, self, mat2, out,
                      cubeMathType, workspaceSize, executor);
}

aclnnStatus aclnnBaddbmmGetWorkspaceSize(const aclTensor* self, const aclTensor* batch1,
                                         const aclTensor* batch2, const aclScalar* beta,
                                         const aclScalar* alpha, aclTensor* out,
                                         int8_t cubeMathType, uint64_t* workspaceSize,
                                         aclOpExecutor** executor) {
  const Addition addition{
      "aclnnBaddbmm", /*sums_batch=*/false, self, batch1, batch2, beta, alpha, out, cubeMathType};
  return addition.plan(workspaceSize, executor);
}

aclnnStatus aclnnInplaceBaddbmmGetWorkspaceSize(const aclTensor* selfRef, const aclTensor* batch1,
                                                const aclTensor* batch2, const aclScalar* beta,
                                                const aclScalar* alpha, int8_t cubeMathType,
                                                uint64_t* workspaceSize, aclOpExecutor** executor) {
  const Addition addition{
      "aclnnInplaceBaddbmm", /*sums_batch=*/false, selfRef, batch1, batch2, beta, alpha,
      std::nullopt,          cubeMathType};
  return addition.plan(workspaceSize, executor);
}

aclnnStatus aclnnAddbmmGetWorkspaceSize(const aclTensor* self, const aclTensor* batch1,
                                        const aclTensor* batch2, const aclScalar* beta,
                                        const aclScalar* alpha, aclTensor* out, int8_t cubeMathType,
                                        uint64_t* workspaceSize, aclOpExecutor** executor) {
  const Addition addition{"aclnnAddbmm", /*sums_batch=*/true, self, batch1, batch2, beta, alpha,
                          out,           cubeMathType};
  return addition.plan(workspaceSize, executor);
}

aclnnStatus aclnnInplaceAddbmmGetWorkspaceSize(aclTensor* selfRef, const aclTensor* batch1,
                                               const aclTensor* batch2, const aclScalar* beta,
                                               const aclScalar* alpha, int8_t cubeMathType,
                                               uint64_t* workspaceSize, aclOpExecutor** executor) {
  const Addition addition{
      "aclnnInplaceAddbmm", /*sums_batch=*/true, selfRef, batch1, batch2, beta, alpha,
      std::nullopt,         cubeMathType};
  return addition.plan(workspaceSize, executor);
}

BATCHMM_SECOND_PHASE(aclnnBatchMatMul)
BATCHMM_SECOND_PHASE(aclnnBatchMatMulWeightNz)
BATCHMM_SECOND_PHASE(aclnnBaddbmm)
BATCHMM_SECOND_PHASE(aclnnInplaceBaddbmm)
BATCHMM_SECOND_PHASE(aclnnAddbmm)
BATCHMM_SECOND_PHASE(aclnnInplaceAddbmm)
