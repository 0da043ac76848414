#include "descriptors.hpp"

#include <algorithm>
#include <cstring>

#include "registry.hpp"

namespace batchmm::aclnn {
namespace {

template <class Item>
std::vector<Item> copy_of(const Item* items, std::uint64_t count, const char* name) {
  // Far above any rank or list, and far below what a count of -1 would read.
  constexpr std::uint64_t kMaxCount = 1 << 20;
  if (count > 0) require_present({{name, items}});
  if (count > kMaxCount) refuse(name, " has ", count, " items");
  return {items, items + count};
}

Numbers dense_strides(const Numbers& shape) {
  Numbers strides(shape.size());
  // Unsigned, because a shape that overflows is refused only when it is used.
  std::uint64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;
       stride *= std::max<std::int64_t>(shape[axis], 1))
    strides[axis] = static_cast<std::int64_t>(stride);
  return strides;
}

template <class Handle, class Object, class Fill>
Handle* create(const char* function, const Fill& fill) {
  void* handle = nullptr;
  guarded(function, kPlanning, [&] {
    auto object = std::make_shared<Object>();
    fill(*object);
    handle = Registry<Object>::instance().add(std::move(object));
  });
  return static_cast<Handle*>(handle);
}

template <class Object>
aclnnStatus destroy(const char* function, const void* handle) {
  return guarded(function, kPlanning, [&] {
    if (handle != nullptr) take_out<Object>(handle, "the descriptor");
  });
}

template <class Field, class Value>
aclnnStatus get(const char* function, const aclTensor* tensor, Field Tensor::*field,
                Value* result) {
  return guarded(function, kPlanning, [&] {
    require_present({{"tensor", tensor}, {"the result", result}});
    *result = static_cast<Value>(*look_up<Tensor>(tensor, "tensor").*field);
  });
}

aclnnStatus get_array(const char* function, const aclTensor* tensor, Numbers Tensor::*field,
                      std::int64_t** values, std::uint64_t* count) {
  return guarded(function, kPlanning, [&] {
    require_present({{"tensor", tensor}, {"values", values}, {"count", count}});
    hand_over(*look_up<Tensor>(tensor, "tensor").*field, values, count);
  });
}

}  // namespace

void hand_over(const Numbers& numbers, std::int64_t** values, std::uint64_t* count) {
  *values = new std::int64_t[numbers.size()];
  std::ranges::copy(numbers, *values);
  *count = numbers.size();
}

}  // namespace batchmm::aclnn

using namespace batchmm::aclnn;

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t* stride, int64_t offset, aclFormat format,
                           const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData) {
  return create<aclTensor, Tensor>(__func__, [&](Tensor& tensor) {
    tensor.shape = copy_of(viewDims, viewDimsNum, "viewDims");
    tensor.strides = stride ? copy_of(stride, viewDimsNum, "stride") : dense_strides(tensor.shape);
    tensor.storage = copy_of(storageDims, storageDimsNum, "storageDims");
    tensor.offset = offset;
    tensor.dtype = dataType;
    tensor.format = format;
    tensor.data = tensorData;
  });
}

aclScalar* aclCreateScalar(void* value, aclDataType dataType) {
  return create<aclScalar, Scalar>(__func__, [&](Scalar& scalar) {
    require_present({{"value", value}});
    scalar.dtype = dataType;
    std::memcpy(&scalar.bits, value, std::min(aclDataTypeSize(dataType), sizeof scalar.bits));
  });
}

aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size) {
  return create<aclIntArray, IntArray>(
      __func__, [&](IntArray& array) { array.values = copy_of(value, size, "value"); });
}

aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size) {
  return create<aclTensorList, TensorList>(
      __func__, [&](TensorList& list) { list.members = copy_of(value, size, "value"); });
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return destroy<Tensor>(__func__, tensor); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return destroy<Scalar>(__func__, scalar); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) {
  return destroy<IntArray>(__func__, array);
}

aclnnStatus aclDestroyTensorList(const aclTensorList* array) {
  return guarded(__func__, kPlanning, [&] {
    if (array == nullptr) return;
    const auto list = take_out<TensorList>(array, "the list");
    for (const aclTensor* member : list->members) Registry<Tensor>::instance().remove(member);
  });
}

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** values, uint64_t* count) {
  return get_array(__func__, tensor, &Tensor::shape, values, count);
}

aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** values, uint64_t* count) {
  return get_array(__func__, tensor, &Tensor::storage, values, count);
}

aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** values, uint64_t* count) {
  return get_array(__func__, tensor, &Tensor::strides, values, count);
}

aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) {
  return get(__func__, tensor, &Tensor::offset, offset);
}

aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) {
  return get(__func__, tensor, &Tensor::format, format);
}

aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType) {
  return get(__func__, tensor, &Tensor::dtype, dataType);
}

aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) {
  return get(__func__, tensor, &Tensor::data, addr);
}

aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr) {
  return guarded(__func__, kPlanning, [&] {
    require_present({{"tensor", tensor}});
    look_up<Tensor>(tensor, "tensor")->data = addr;
  });
}
