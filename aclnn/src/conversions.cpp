// Copies in another dtype, and to and from FRACTAL_NZ.
#include <algorithm>

#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_npu_format_cast.h"
#include "aclnnop/aclnn_trans_matmul_weight.h"
#include "executor.hpp"
#include "registry.hpp"

namespace batchmm::aclnn {
namespace {

constexpr DataTypes kWeights{ACL_FLOAT16, ACL_BF16, ACL_INT8};
constexpr int kMaxNzRank = 6;

void add_cast(Executor& executor, const aclTensor* self_handle, int dtype,
              const aclTensor* out_handle) {
  const Operand self(self_handle, "self", {});
  const Operand out(out_handle, "out", {});
  if (out.type != &checked_type(dtype, "the cast"))
    refuse("out is ", out.type->name, ", which is not the dtype to cast to");
  if (out.type->code == ACL_BOOL && self.type != out.type) refuse("there is no cast to BOOL");
  out.require_shape(self.shape());
  for (const Operand* operand : {&self, &out}) {
    operand->require_plain();
    executor.uses(*operand);
  }
  executor.copy(self, out, {self.type->is_unsigned, out.type->is_unsigned});
}

Operand matrices(const aclTensor* handle, const char* name, DataTypes allowed) {
  Operand operand(handle, name, allowed);
  operand.require_rank(2, kMaxNzRank);
  if (operand.empty()) refuse(name, " is ", to_string(operand.shape()), ", which is empty");
  if (!is_dense(operand.layout))
    refuse(name, " is not dense: its strides are ", to_string(operand.layout.strides));
  return operand;
}

void weight_size(const aclIntArray* handle, int dtype, int most_axes, std::uint64_t* elements) {
  require_present({{"tensorShape", handle}, {"weightTensorSize", elements}});
  const auto array = look_up<IntArray>(handle, "tensorShape");
  const DType type = checked_type(dtype, "the weight", kWeights).dtype;
  const Numbers& shape = array->values;
  if (shape.size() < 2 || std::ssize(shape) > most_axes) {
    refuse("tensorShape has ", shape.size(), " axes, but must have at least 2 and at most ",
           most_axes);
  }
  if (std::ranges::min(shape) < 1)
    refuse("tensorShape is ", to_string(Dims(shape)), ", but every extent must be above 0");
  *elements = nz_bytes({type, Dims(shape)}) / size_of(type);
}

void add_weight_to_nz(Executor& executor, const aclTensor* handle) {
  const Operand weight = matrices(handle, "mmWeightRef", kWeights);
  weight.require_plain();
  // The storage will be the fractals alone, so an offset would lead outside it.
  if (weight.offset != 0) refuse("mmWeightRef has an offset, but must start its buffer");
  executor.uses(weight, nz_bytes(weight.layout));
  const Place plain = executor.scratch(dense_like(weight.layout, weight.layout.dtype));
  executor.copy(weight, plain);
  executor.then([=](const Run& at) { to_nz(at.view(plain), at(weight)); });
  weight.tensor->storage = nz_storage(weight.layout);
  weight.tensor->format = ACL_FORMAT_FRACTAL_NZ;
}

void add_format_cast(Executor& executor, const aclTensor* source_handle,
                     const aclTensor* target_handle) {
  const Operand source = matrices(source_handle, "srcTensor", kHalves);
  const Operand target = matrices(target_handle, "dstTensor", kHalves);
  target.require_shape(source.shape());
  if (source.type != target.type)
    refuse("srcTensor is ", source.type->name, ", but dstTensor is ", target.type->name);
  if (source.is_nz() == target.is_nz())
    refuse("exactly one of srcTensor and dstTensor must be FRACTAL_NZ");
  if (dense_like(source.layout, DType::f16).strides !=
      dense_like(target.layout, DType::f16).strides)
    refuse("only one of srcTensor and dstTensor is transposed");
  executor.uses(source);
  executor.uses(target);
  executor.then([=](const Run& at) {
    target.is_nz() ? to_nz(at.view(source), at(target)) : from_nz(at(source), at.view(target));
  });
}

}  // namespace
}  // namespace batchmm::aclnn

using namespace batchmm::aclnn;

aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor* self, aclDataType dtype, aclTensor* out,
                                      uint64_t* workspaceSize, aclOpExecutor** executor) {
  return first_phase("aclnnCast", {{"self", self}, {"out", out}}, workspaceSize, executor,
                     [&](Executor& steps) { add_cast(steps, self, dtype, out); });
}

aclnnStatus aclnnCalculateMatmulWeightSize(const aclIntArray* tensorShape,
                                           uint64_t* weightTensorSize) {
  return guarded(__func__, kPlanning,
                 [&] { weight_size(tensorShape, ACL_FLOAT16, 2, weightTensorSize); });
}

aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray* tensorShape, aclDataType dataType,
                                             uint64_t* weightTensorSize) {
  return guarded(__func__, kPlanning,
                 [&] { weight_size(tensorShape, dataType, kMaxNzRank, weightTensorSize); });
}

aclnnStatus aclnnTransMatmulWeightGetWorkspaceSize(aclTensor* mmWeightRef, uint64_t* workspaceSize,
                                                   aclOpExecutor** executor) {
  return first_phase("aclnnTransMatmulWeight", {{"mmWeightRef", mmWeightRef}}, workspaceSize,
                     executor, [&](Executor& steps) { add_weight_to_nz(steps, mmWeightRef); });
}

aclnnStatus aclnnNpuFormatCastCalculateSizeAndFormat(const aclTensor* srcTensor, int dstFormat,
                                                     int additionalDtype, int64_t** dstShape,
                                                     uint64_t* dstShapeSize, int* actualFormat) {
  return guarded(__func__, kPlanning, [&] {
    require_present({{"srcTensor", srcTensor},
                     {"dstShape", dstShape},
                     {"dstShapeSize", dstShapeSize},
                     {"actualFormat", actualFormat}});
    const Operand source = matrices(srcTensor, "srcTensor", kHalves);
    const int other_format = source.is_nz() ? ACL_FORMAT_ND : ACL_FORMAT_FRACTAL_NZ;
    if (dstFormat != other_format)
      refuse("dstFormat is ", dstFormat, ", but for this srcTensor must be ", other_format);
    if (additionalDtype != ACL_DT_UNDEFINED && additionalDtype != source.type->code)
      refuse("additionalDtype is ", additionalDtype, ", but must be -1 or srcTensor's dtype");
    hand_over(source.is_nz() ? source.tensor->shape : nz_storage(source.layout), dstShape,
              dstShapeSize);
    *actualFormat = dstFormat;
  });
}

aclnnStatus aclnnNpuFormatCastGetWorkspaceSize(const aclTensor* srcTensor, aclTensor* dstTensor,
                                               uint64_t* workspaceSize, aclOpExecutor** executor) {
  return first_phase("aclnnNpuFormatCast", {{"srcTensor", srcTensor}, {"dstTensor", dstTensor}},
                     workspaceSize, executor,
                     [&](Executor& steps) { add_format_cast(steps, srcTensor, dstTensor); });
}

BATCHMM_SECOND_PHASE(aclnnCast)
BATCHMM_SECOND_PHASE(aclnnTransMatmulWeight)
BATCHMM_SECOND_PHASE(aclnnNpuFormatCast)
