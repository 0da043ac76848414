/* out = beta * self + alpha * (batch1 @ batch2, summed over the batch). */
#pragma once

#include "../aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif

BATCHMM_ACL_API aclnnStatus
aclnnAddbmmGetWorkspaceSize(const aclTensor* self, const aclTensor* batch1, const aclTensor* batch2,
                            const aclScalar* beta, const aclScalar* alpha, aclTensor* out,
                            int8_t cubeMathType, uint64_t* workspaceSize, aclOpExecutor** executor);
BATCHMM_ACL_API aclnnStatus aclnnAddbmm(void* workspace, uint64_t workspaceSize,
                                        aclOpExecutor* executor, aclrtStream stream);

BATCHMM_ACL_API aclnnStatus aclnnInplaceAddbmmGetWorkspaceSize(
    aclTensor* selfRef, const aclTensor* batch1, const aclTensor* batch2, const aclScalar* beta,
    const aclScalar* alpha, int8_t cubeMathType, uint64_t* workspaceSize, aclOpExecutor** executor);
BATCHMM_ACL_API aclnnStatus aclnnInplaceAddbmm(void* workspace, uint64_t workspaceSize,
                                               aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
