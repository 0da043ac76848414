/* Descriptors of operands, and executors. */
#pragma once

/* NOLINTBEGIN(modernize-*): this header is C. */
#include "../acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t aclnnStatus;
#ifdef __cplusplus
constexpr aclnnStatus OK = 0;
#else
enum { OK = 0 };
#endif

typedef struct aclTensor aclTensor;
typedef struct aclScalar aclScalar;
typedef struct aclIntArray aclIntArray;
typedef struct aclTensorList aclTensorList;
typedef struct aclOpExecutor aclOpExecutor;

/* These copy their arrays, and return NULL on failure. Strides and the offset count elements; NULL
 * strides mean dense and row-major. */
BATCHMM_ACL_API aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum,
                                           aclDataType dataType, const int64_t* stride,
                                           int64_t offset, aclFormat format,
                                           const int64_t* storageDims, uint64_t storageDimsNum,
                                           void* tensorData);
BATCHMM_ACL_API aclScalar* aclCreateScalar(void* value, aclDataType dataType);
BATCHMM_ACL_API aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size);
BATCHMM_ACL_API aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size);

BATCHMM_ACL_API aclnnStatus aclDestroyTensor(const aclTensor* tensor);
BATCHMM_ACL_API aclnnStatus aclDestroyScalar(const aclScalar* scalar);
BATCHMM_ACL_API aclnnStatus aclDestroyIntArray(const aclIntArray* array);
/* Destroys its tensors too. */
BATCHMM_ACL_API aclnnStatus aclDestroyTensorList(const aclTensorList* array);

/* The caller releases these three arrays with delete[]. */
BATCHMM_ACL_API aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** values,
                                            uint64_t* count);
BATCHMM_ACL_API aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** values,
                                               uint64_t* count);
BATCHMM_ACL_API aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** values,
                                              uint64_t* count);
BATCHMM_ACL_API aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset);
BATCHMM_ACL_API aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format);
BATCHMM_ACL_API aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType);
BATCHMM_ACL_API aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr);
BATCHMM_ACL_API aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr);

/* An executor is used up by its run, unless it is made repeatable first. */
BATCHMM_ACL_API aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor);
BATCHMM_ACL_API aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor);

/* Each changes the address in a descriptor, for the executor's next run. */
BATCHMM_ACL_API aclnnStatus aclSetInputTensorAddr(aclOpExecutor* executor, size_t index,
                                                  aclTensor* tensor, void* addr);
BATCHMM_ACL_API aclnnStatus aclSetOutputTensorAddr(aclOpExecutor* executor, size_t index,
                                                   aclTensor* tensor, void* addr);
BATCHMM_ACL_API aclnnStatus aclSetTensorAddr(aclOpExecutor* executor, size_t index,
                                             aclTensor* tensor, void* addr);
BATCHMM_ACL_API aclnnStatus AclSetInputTensorAddr(aclOpExecutor* executor, size_t index,
                                                  aclTensor* tensor, void* addr);
BATCHMM_ACL_API aclnnStatus AclSetOutputTensorAddr(aclOpExecutor* executor, size_t index,
                                                   aclTensor* tensor, void* addr);
BATCHMM_ACL_API aclnnStatus AclSetTensorAddr(aclOpExecutor* executor, size_t index,
                                             aclTensor* tensor, void* addr);
BATCHMM_ACL_API aclnnStatus aclSetDynamicInputTensorAddr(aclOpExecutor* executor, size_t irIndex,
                                                         size_t relativeIndex,
                                                         aclTensorList* tensors, void* addr);
BATCHMM_ACL_API aclnnStatus aclSetDynamicOutputTensorAddr(aclOpExecutor* executor, size_t irIndex,
                                                          size_t relativeIndex,
                                                          aclTensorList* tensors, void* addr);
BATCHMM_ACL_API aclnnStatus aclSetDynamicTensorAddr(aclOpExecutor* executor, size_t irIndex,
                                                    size_t relativeIndex, aclTensorList* tensors,
                                                    void* addr);
BATCHMM_ACL_API aclnnStatus AclSetDynamicInputTensorAddr(aclOpExecutor* executor, size_t irIndex,
                                                         size_t relativeIndex,
                                                         aclTensorList* tensors, void* addr);
BATCHMM_ACL_API aclnnStatus AclSetDynamicOutputTensorAddr(aclOpExecutor* executor, size_t irIndex,
                                                          size_t relativeIndex,
                                                          aclTensorList* tensors, void* addr);
BATCHMM_ACL_API aclnnStatus AclSetDynamicTensorAddr(aclOpExecutor* executor, size_t irIndex,
                                                    size_t relativeIndex, aclTensorList* tensors,
                                                    void* addr);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */
