/* The runtime. Device memory is host memory, and all work is done before its call returns. */
#pragma once

/* NOLINTBEGIN(modernize-*): this header is C. */
#include "acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum aclrtMemcpyKind BATCHMM_ACL_ENUM {
  ACL_MEMCPY_HOST_TO_HOST = 0,
  ACL_MEMCPY_HOST_TO_DEVICE = 1,
  ACL_MEMCPY_DEVICE_TO_HOST = 2,
  ACL_MEMCPY_DEVICE_TO_DEVICE = 3,
  ACL_MEMCPY_DEFAULT = 4,
  ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE = 5,
  ACL_MEMCPY_INNER_DEVICE_TO_DEVICE = 6,
  ACL_MEMCPY_INTER_DEVICE_TO_DEVICE = 7
} aclrtMemcpyKind;

typedef enum aclrtMemMallocPolicy BATCHMM_ACL_ENUM {
  ACL_MEM_MALLOC_HUGE_FIRST = 0,
  ACL_MEM_MALLOC_HUGE_ONLY = 1,
  ACL_MEM_MALLOC_NORMAL_ONLY = 2,
  ACL_MEM_MALLOC_HUGE_FIRST_P2P = 3,
  ACL_MEM_MALLOC_HUGE_ONLY_P2P = 4,
  ACL_MEM_MALLOC_NORMAL_ONLY_P2P = 5,
  ACL_MEM_MALLOC_HUGE1G_ONLY = 6,
  ACL_MEM_MALLOC_HUGE1G_ONLY_P2P = 7,
  ACL_MEM_TYPE_LOW_BAND_WIDTH = 0x100,
  ACL_MEM_TYPE_HIGH_BAND_WIDTH = 0x1000,
  ACL_MEM_ACCESS_USER_SPACE_READONLY = 0x100000
} aclrtMemMallocPolicy;

BATCHMM_ACL_API aclError aclrtGetDeviceCount(uint32_t* count);
BATCHMM_ACL_API aclError aclrtSetDevice(int32_t deviceId);
BATCHMM_ACL_API aclError aclrtResetDevice(int32_t deviceId);
BATCHMM_ACL_API aclError aclrtSynchronizeDevice(void);

BATCHMM_ACL_API aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId);
BATCHMM_ACL_API aclError aclrtSetCurrentContext(aclrtContext context);
BATCHMM_ACL_API aclError aclrtDestroyContext(aclrtContext context);

BATCHMM_ACL_API aclError aclrtCreateStream(aclrtStream* stream);
BATCHMM_ACL_API aclError aclrtDestroyStream(aclrtStream stream);
BATCHMM_ACL_API aclError aclrtSynchronizeStream(aclrtStream stream);

BATCHMM_ACL_API aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy);
BATCHMM_ACL_API aclError aclrtFree(void* devPtr);
BATCHMM_ACL_API aclError aclrtMallocHost(void** hostPtr, size_t size);
BATCHMM_ACL_API aclError aclrtFreeHost(void* hostPtr);
BATCHMM_ACL_API aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                                     aclrtMemcpyKind kind);
BATCHMM_ACL_API aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                                          aclrtMemcpyKind kind, aclrtStream stream);
BATCHMM_ACL_API aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */
