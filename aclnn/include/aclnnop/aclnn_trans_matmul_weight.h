/* A weight from ND to FRACTAL_NZ, in its own buffer. */
#pragma once

#include "../aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The elements that the buffer needs; the first is for f16. */
BATCHMM_ACL_API aclnnStatus aclnnCalculateMatmulWeightSize(const aclIntArray* tensorShape,
                                                           uint64_t* weightTensorSize);
BATCHMM_ACL_API aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray* tensorShape,
                                                             aclDataType dataType,
                                                             uint64_t* weightTensorSize);

/* The first phase rewrites the descriptor, and the second the buffer. */
BATCHMM_ACL_API aclnnStatus aclnnTransMatmulWeightGetWorkspaceSize(aclTensor* mmWeightRef,
                                                                   uint64_t* workspaceSize,
                                                                   aclOpExecutor** executor);
BATCHMM_ACL_API aclnnStatus aclnnTransMatmulWeight(void* workspace, uint64_t workspaceSize,
                                                   aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
