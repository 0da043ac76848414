// batchmm under CANN's names: both phases of aclnnBatchMatMul on every call.
#include <memory>

#include "acl/acl.h"
#include "aclnnop/aclnn_batch_matmul.h"
#include "contenders/contender.hpp"

namespace batchmm::bench {
namespace {

[[noreturn]] void decline(const std::string& why) { throw Error(ErrorCode::unsupported, why); }

std::shared_ptr<aclTensor> describe(cases::Tensor& tensor) {
  const Layout& layout = tensor.layout();
  if (layout.dtype == DType::f64) decline("aclnn has no f64 product");
  Dims shape{1, layout.shape.from_end(2), layout.shape.from_end(1)};
  Dims strides{0, layout.strides.from_end(2), layout.strides.from_end(1)};
  for (int axis = 3; axis <= layout.shape.size(); ++axis) {
    if (layout.shape.from_end(axis) == 1) continue;
    if (shape[0] == 1) strides[0] = layout.strides.from_end(axis);
    if (layout.strides.from_end(axis) != shape[0] * strides[0]) decline("aclnn has one batch axis");
    shape[0] *= layout.shape.from_end(axis);
  }
  const std::int64_t elements = layout.size();
  const aclDataType dtype = layout.dtype == DType::f32   ? ACL_FLOAT
                            : layout.dtype == DType::f16 ? ACL_FLOAT16
                                                         : ACL_BF16;
  return {aclCreateTensor(shape.begin(), 3, dtype, strides.begin(), 0, ACL_FORMAT_ND, &elements, 1,
                          tensor.data()),
          aclDestroyTensor};
}

}  // namespace

std::string contender_version() { return std::string(version()); }

std::vector<Way> contender_ways(Operands& operands, std::string_view /*variant*/) {
  operands.require_plain_product();
  aclnnInit(nullptr);
  aclrtSetDevice(0);
  const auto multiply = [a = describe(operands.a), b = describe(operands.b),
                         c = describe(operands.c)] {
    std::uint64_t bytes = 0;
    aclOpExecutor* executor = nullptr;
    if (aclnnBatchMatMulGetWorkspaceSize(a.get(), b.get(), c.get(), 0, &bytes, &executor) != 0 ||
        aclnnBatchMatMul(nullptr, bytes, executor, nullptr) != 0) {
      decline(aclGetRecentErrMsg());
    }
  };
  multiply();
  return {{"aclnn", multiply}};
}

}  // namespace batchmm::bench
