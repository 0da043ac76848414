#include <batchmm/batchmm.h>
#include <stdio.h>

int main(void) {
  const float a[2][3] = {{1, 1, 1}, {1, 1, 1}};
  const float b[3][1] = {{1}, {2}, {3}};
  float c[2];
  const batchmm_tensor ta = {
      .data = a, .dtype = BATCHMM_F32, .rank = 2, .shape = (int64_t[]){2, 3}};
  const batchmm_tensor tb = {
      .data = b, .dtype = BATCHMM_F32, .rank = 2, .shape = (int64_t[]){3, 1}};
  const batchmm_tensor tc = {
      .data = c, .dtype = BATCHMM_F32, .rank = 2, .shape = (int64_t[]){2, 1}};
  if (batchmm_matmul(&ta, &tb, &tc, NULL) != BATCHMM_OK) {
    fprintf(stderr, "%s\n", batchmm_last_error());
    return 1;
  }
  printf("c[0] = %g\n", c[0]);
  return 0;
}
