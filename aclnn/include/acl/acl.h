/* Starting and stopping, and all of the runtime. */
#pragma once

#include "acl_base.h"
#include "acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The file at configPath is not read. */
BATCHMM_ACL_API aclError aclInit(const char* configPath);
BATCHMM_ACL_API aclError aclFinalize(void);

#ifdef __cplusplus
}
#endif
