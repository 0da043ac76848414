#pragma once

#include <initializer_list>

#include "acl/acl_base.h"
#include "batchmm/dtype.hpp"

namespace batchmm::aclnn {

/// A type that batchmm can hold. Types go by number, since programs may pass any.
struct DataType {
  int code;
  const char* name;
  DType dtype;
  bool is_unsigned = false;
};

using DataTypes = std::initializer_list<aclDataType>;
inline constexpr DataTypes kHalves{ACL_FLOAT16, ACL_BF16};

/// Refuses a code that is not among `allowed`, or with none listed, one that batchmm cannot hold.
const DataType& checked_type(int code, const char* operand, DataTypes allowed = {});

}  // namespace batchmm::aclnn
