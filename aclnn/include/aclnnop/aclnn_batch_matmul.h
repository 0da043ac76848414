/* out = self @ mat2. */
#pragma once

#include "../aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif

BATCHMM_ACL_API aclnnStatus aclnnBatchMatMulGetWorkspaceSize(const aclTensor* self,
                                                             const aclTensor* mat2, aclTensor* out,
                                                             int8_t cubeMathType,
                                                             uint64_t* workspaceSize,
                                                             aclOpExecutor** executor);
BATCHMM_ACL_API aclnnStatus aclnnBatchMatMul(void* workspace, uint64_t workspaceSize,
                                             aclOpExecutor* executor, aclrtStream stream);

/* mat2 is stored as FRACTAL_NZ. */
BATCHMM_ACL_API aclnnStatus aclnnBatchMatMulWeightNzGetWorkspaceSize(
    const aclTensor* self, const aclTensor* mat2, aclTensor* out, int8_t cubeMathType,
    uint64_t* workspaceSize, aclOpExecutor** executor);
BATCHMM_ACL_API aclnnStatus aclnnBatchMatMulWeightNz(void* workspace, uint64_t workspaceSize,
                                                     aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
