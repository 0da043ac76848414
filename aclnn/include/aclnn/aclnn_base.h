/* What every operator needs. */
#pragma once

#include "acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

BATCHMM_ACL_API aclnnStatus aclnnInit(const char* configPath);
BATCHMM_ACL_API aclnnStatus aclnnFinalize(void);

#ifdef __cplusplus
}
#endif
