/* A copy from ND to FRACTAL_NZ, or back. */
#pragma once

#include "../aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The destination's storage shape, which the caller releases with delete[], and its format. */
BATCHMM_ACL_API aclnnStatus aclnnNpuFormatCastCalculateSizeAndFormat(
    const aclTensor* srcTensor, int dstFormat, int additionalDtype, int64_t** dstShape,
    uint64_t* dstShapeSize, int* actualFormat);

BATCHMM_ACL_API aclnnStatus aclnnNpuFormatCastGetWorkspaceSize(const aclTensor* srcTensor,
                                                               aclTensor* dstTensor,
                                                               uint64_t* workspaceSize,
                                                               aclOpExecutor** executor);
BATCHMM_ACL_API aclnnStatus aclnnNpuFormatCast(void* workspace, uint64_t workspaceSize,
                                               aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
