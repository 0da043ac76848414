// Any descriptors for any operator. If its first phase accepts them, the second runs on memory of
// exactly the storage that they claim.
#include <array>

#include "acl/acl.h"
#include "aclnnop/aclnn_addbmm.h"
#include "aclnnop/aclnn_baddbmm.h"
#include "aclnnop/aclnn_batch_matmul.h"
#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_einsum.h"
#include "aclnnop/aclnn_npu_format_cast.h"
#include "aclnnop/aclnn_trans_matmul_weight.h"
#include "fuzzing.hpp"

using namespace batchmm;

namespace {

constexpr double kMostElements = 1 << 13;

struct Memory {
  explicit Memory(std::size_t bytes) { aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST); }
  ~Memory() { aclrtFree(data); }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  void* data = nullptr;
};

double count(const std::vector<std::int64_t>& shape) {
  double elements = 1;
  for (const std::int64_t extent : shape) elements *= std::max(1.0, static_cast<double>(extent));
  return elements;
}

aclDataType draw_type(FuzzedDataProvider& input) {
  return input.PickValueInArray({ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_FLOAT, ACL_FLOAT16,
                                 ACL_DOUBLE, ACL_INT8, ACL_INT64, ACL_BOOL});
}

struct Tensor {
  /// Mostly dense, with the shape and the type that are wanted.
  Tensor(FuzzedDataProvider& input, std::vector<std::int64_t> shape, aclDataType type) {
    const auto rarely = [&] { return input.ConsumeIntegral<std::uint8_t>() > 230; };
    if (rarely()) shape.resize(input.ConsumeIntegralInRange(0, 34), 1);
    for (std::int64_t& extent : shape) extent = rarely() ? fuzz::draw_number(input, 1) : extent;
    std::vector<std::int64_t> strides(rarely() ? shape.size() : 0);
    for (std::int64_t& stride : strides) stride = fuzz::draw_number(input, 239);
    std::vector<std::int64_t> storage =
        input.ConsumeBool() ? std::vector<std::int64_t>{4096} : shape;
    if (rarely()) storage.resize(input.ConsumeIntegralInRange(0, 6), 16);
    for (std::int64_t& extent : storage) extent = rarely() ? fuzz::draw_number(input, 17) : extent;
    if (rarely()) type = draw_type(input);
    is_small = count(shape) <= kMostElements && count(storage) <= kMostElements;
    const int size = type == ACL_FLOAT                         ? 4
                     : type == ACL_FLOAT16 || type == ACL_BF16 ? 2
                     : type == ACL_DOUBLE || type == ACL_INT64 ? 8
                                                               : 1;
    memory.emplace(is_small ? static_cast<std::size_t>(count(storage)) * size : 1);
    const std::int64_t offset = rarely() ? fuzz::draw_number(input, 9) : 0;
    handle = aclCreateTensor(shape.data(), shape.size(), type,
                             strides.empty() ? nullptr : strides.data(), offset,
                             rarely() ? ACL_FORMAT_FRACTAL_NZ : ACL_FORMAT_ND, storage.data(),
                             storage.size(), memory->data);
  }
  ~Tensor() { aclDestroyTensor(handle); }
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;

  aclTensor* handle;
  bool is_small;
  std::optional<Memory> memory;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const bool is_ready = aclInit(nullptr) == ACL_SUCCESS && aclrtSetDevice(0) == ACL_SUCCESS;
  fuzz::require(is_ready);
  FuzzedDataProvider input(data, size);
  const int operation = input.ConsumeIntegralInRange(0, 9);
  const std::int64_t batch = fuzz::draw_number(input, 3);
  const std::int64_t m = fuzz::draw_number(input, 20);
  const std::int64_t n = fuzz::draw_number(input, 20);
  const std::int64_t k = fuzz::draw_number(input, 20);
  const aclDataType type = draw_type(input);
  std::vector<std::int64_t> result{batch, m, operation >= 7 ? k : n};
  if (operation == 4 || operation == 5) result.erase(result.begin());
  const Tensor a(input, {batch, m, k}, type);
  const Tensor b(input, {batch, k, n}, type);
  const Tensor addend(input, result, type);
  const Tensor out(input, result, type);
  auto factor = input.ConsumeIntegral<std::uint64_t>();
  aclScalar* scalar = aclCreateScalar(&factor, draw_type(input));
  const auto mode = static_cast<std::int8_t>(fuzz::draw_number(input, 4));

  std::uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  const auto call = [&](auto first, auto second, auto... arguments) {
    if (first(arguments..., &bytes, &executor) != 0)
      return fuzz::require(aclGetRecentErrMsg() != nullptr);
    if (a.is_small && b.is_small && addend.is_small && out.is_small && bytes < 1 << 24) {
      const Memory workspace(bytes);
      if (second(workspace.data, bytes, executor, nullptr) == 0)
        return fuzz::require(aclrtSynchronizeStream(nullptr) == 0);
    }
    aclDestroyAclOpExecutor(executor);
  };
  aclTensor* x = a.handle;
  aclTensor* y = b.handle;
  aclTensor* z = out.handle;
  switch (operation) {
    case 0: call(aclnnBatchMatMulGetWorkspaceSize, aclnnBatchMatMul, x, y, z, mode); break;
    case 1:
      call(aclnnBatchMatMulWeightNzGetWorkspaceSize, aclnnBatchMatMulWeightNz, x, y, z, mode);
      break;
    case 2:
      call(aclnnBaddbmmGetWorkspaceSize, aclnnBaddbmm, addend.handle, x, y, scalar, scalar, z,
           mode);
      break;
    case 3:
      call(aclnnInplaceBaddbmmGetWorkspaceSize, aclnnInplaceBaddbmm, z, x, y, scalar, scalar, mode);
      break;
    case 4:
      call(aclnnAddbmmGetWorkspaceSize, aclnnAddbmm, addend.handle, x, y, scalar, scalar, z, mode);
      break;
    case 5:
      call(aclnnInplaceAddbmmGetWorkspaceSize, aclnnInplaceAddbmm, z, x, y, scalar, scalar, mode);
      break;
    case 6: {
      aclTensorList* list = aclCreateTensorList(std::array{x, y}.data(), 2);
      call(aclnnEinsumGetWorkspaceSize, aclnnEinsum, list,
           input.PickValueInArray({"bij,bjk->bik", "...j,...jk", "bii,bjk->"}), z);
      aclDestroyTensorList(list);
      break;
    }
    case 7: call(aclnnCastGetWorkspaceSize, aclnnCast, x, draw_type(input), z); break;
    case 8: call(aclnnNpuFormatCastGetWorkspaceSize, aclnnNpuFormatCast, x, z); break;
    default: call(aclnnTransMatmulWeightGetWorkspaceSize, aclnnTransMatmulWeight, x);
  }
  aclDestroyScalar(scalar);
  return 0;
}
