/* An equation of two operands, in NumPy's notation. */
#pragma once

#include "../aclnn/aclnn_base.h"

/* Programs count on it. */
#ifdef __cplusplus
#include <string>
#endif

#ifdef __cplusplus
extern "C" {
#endif

BATCHMM_ACL_API aclnnStatus aclnnEinsumGetWorkspaceSize(const aclTensorList* tensors,
                                                        const char* equation, aclTensor* output,
                                                        uint64_t* workspaceSize,
                                                        aclOpExecutor** executor);
BATCHMM_ACL_API aclnnStatus aclnnEinsum(void* workspace, uint64_t workspaceSize,
                                        aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
