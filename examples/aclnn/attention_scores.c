/* scores = mask + 0.5 * queries @ keys^T, as a program for an Ascend card has it. */
#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_baddbmm.h"

enum { kHeads = 2, kTokens = 3, kDepth = 4 };

static void check(int status) {
  if (status == ACL_SUCCESS) return;
  fprintf(stderr, "status %d: %s\n", status, aclGetRecentErrMsg());
  exit(1);
}

static void* on_device(const float* values, size_t bytes) {
  void* memory = NULL;
  check(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  check(aclrtMemcpy(memory, bytes, values, bytes, ACL_MEMCPY_HOST_TO_DEVICE));
  return memory;
}

static aclTensor* describe(void* memory, const int64_t shape[3], const int64_t* strides) {
  const int64_t elements = shape[0] * shape[1] * shape[2];
  return aclCreateTensor(shape, 3, ACL_FLOAT, strides, 0, ACL_FORMAT_ND, &elements, 1, memory);
}

int main(void) {
  aclrtStream stream = NULL;
  check(aclInit(NULL));
  check(aclrtSetDevice(0));
  check(aclrtCreateStream(&stream));

  float tokens[kHeads * kTokens * kDepth];
  for (int i = 0; i < kHeads * kTokens * kDepth; ++i) tokens[i] = (float)(i % 5);
  const float mask[kTokens * kTokens] = {0, -99, -99, 0, 0, -99, 0, 0, 0};
  float scores[kHeads * kTokens * kTokens] = {0};
  void* memory[] = {on_device(tokens, sizeof tokens), on_device(mask, sizeof mask),
                    on_device(scores, sizeof scores)};

  /* The keys are the same tokens, transposed by their strides. */
  aclTensor* tensors[] = {describe(memory[1], (int64_t[]){1, kTokens, kTokens}, NULL),
                          describe(memory[0], (int64_t[]){kHeads, kTokens, kDepth}, NULL),
                          describe(memory[0], (int64_t[]){kHeads, kDepth, kTokens},
                                   (int64_t[]){kTokens * kDepth, 1, kDepth}),
                          describe(memory[2], (int64_t[]){kHeads, kTokens, kTokens}, NULL)};
  aclScalar* beta = aclCreateScalar(&(float){1}, ACL_FLOAT);
  aclScalar* alpha = aclCreateScalar(&(float){0.5F}, ACL_FLOAT);

  uint64_t bytes = 0;
  aclOpExecutor* executor = NULL;
  void* workspace = NULL;
  check(aclnnBaddbmmGetWorkspaceSize(tensors[0], tensors[1], tensors[2], beta, alpha, tensors[3],
                                     /*cubeMathType=*/0, &bytes, &executor));
  if (bytes > 0) check(aclrtMalloc(&workspace, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  check(aclnnBaddbmm(workspace, bytes, executor, stream));
  check(aclrtSynchronizeStream(stream));
  check(aclrtMemcpy(scores, sizeof scores, memory[2], sizeof scores, ACL_MEMCPY_DEVICE_TO_HOST));
  printf("scores[0][0] = %g %g %g\n", scores[0], scores[1], scores[2]);

  for (int i = 0; i < 4; ++i) check(aclDestroyTensor(tensors[i]));
  for (int i = 0; i < 3; ++i) check(aclrtFree(memory[i]));
  if (workspace != NULL) check(aclrtFree(workspace));
  check(aclDestroyScalar(alpha));
  check(aclDestroyScalar(beta));
  check(aclrtDestroyStream(stream));
  check(aclrtResetDevice(0));
  check(aclFinalize());
  return 0;
}
