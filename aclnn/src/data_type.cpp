#include "data_type.hpp"

#include <algorithm>
#include <bit>

#include "status.hpp"

namespace batchmm::aclnn {
namespace {

constexpr DataType kTypes[] = {{ACL_FLOAT, "FLOAT", DType::f32},
                               {ACL_FLOAT16, "FLOAT16", DType::f16},
                               {ACL_BF16, "BF16", DType::bf16},
                               {ACL_DOUBLE, "DOUBLE", DType::f64},
                               {ACL_INT8, "INT8", DType::i8},
                               {ACL_INT16, "INT16", DType::i16},
                               {ACL_INT32, "INT32", DType::i32},
                               {ACL_INT64, "INT64", DType::i64},
                               {ACL_UINT8, "UINT8", DType::i8, true},
                               {ACL_UINT16, "UINT16", DType::i16, true},
                               {ACL_UINT32, "UINT32", DType::i32, true},
                               {ACL_UINT64, "UINT64", DType::i64, true},
                               {ACL_BOOL, "BOOL", DType::i8, true}};

const DataType* find_type(int code) {
  const DataType* found = std::ranges::find(kTypes, code, &DataType::code);
  return found == std::end(kTypes) ? nullptr : found;
}

}  // namespace

const DataType& checked_type(int code, const char* operand, DataTypes allowed) {
  const auto is_allowed = [&](int tried) {
    return allowed.size() == 0 || std::ranges::count(allowed, tried) > 0;
  };
  const DataType* type = find_type(code);
  if (type != nullptr && is_allowed(code)) return *type;
  std::string names;
  for (const DataType& each : kTypes) {
    if (is_allowed(each.code)) names.append(" ").append(each.name);
  }
  refuse(operand, " has the dtype ", type ? type->name : std::to_string(code),
         ", but must have one of", names);
}

}  // namespace batchmm::aclnn

size_t aclDataTypeSize(aclDataType dataType) {
  if (const auto* type = batchmm::aclnn::find_type(dataType)) return batchmm::size_of(type->dtype);
  switch (dataType) {
    case ACL_COMPLEX32: return 4;
    case ACL_COMPLEX64: return 8;
    case ACL_COMPLEX128: return 16;
    case ACL_HIFLOAT8:
    case ACL_FLOAT8_E5M2:
    case ACL_FLOAT8_E4M3FN:
    case ACL_FLOAT8_E8M0: return 1;
    default: return 0;
  }
}

float aclFloat16ToFloat(aclFloat16 value) {
  return static_cast<float>(std::bit_cast<batchmm::f16>(value));
}

aclFloat16 aclFloatToFloat16(float value) { return batchmm::f16(value).bits; }
