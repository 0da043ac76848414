/* The C API, from C, through the library as it is installed. */
#include <stdio.h>
#include <string.h>

#include "batchmm/batchmm.h"

static int failures = 0;

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  printf("line %d: %s (last error: %s)\n", line, condition, batchmm_last_error());
  ++failures;
}

#define CHECK(condition) check((condition), #condition, __LINE__)
#define CHECK_FAILS(call, status, text) \
  CHECK((call) == (status) && strstr(batchmm_last_error(), text) != NULL)

static const float kA[] = {1, 2, 3, 4, 5, 6, 7, 8};
static const float kB[] = {1, 10, 100, 1000};
static const int64_t kBatched[] = {2, 2, 2};

static batchmm_tensor tensor(const float* data, int rank) {
  const batchmm_tensor result = {data, BATCHMM_F32, rank, kBatched, NULL, 0};
  return result;
}

static void multiplies(void) {
  float out[8] = {0};
  const batchmm_tensor a = tensor(kA, 3);
  batchmm_tensor b = tensor(kB, 2);
  const batchmm_tensor c = tensor(out, 3);
  CHECK(batchmm_matmul(&a, &b, &c, NULL) == BATCHMM_OK && out[0] == 201 && out[7] == 8070);

  b.stored_transposed = 1;
  CHECK(batchmm_matmul(&a, &b, &c, NULL) == BATCHMM_OK && out[0] == 21 && out[7] == 8700);

  const int64_t reversed[] = {-2, -1};
  b = tensor(kB + 3, 2);
  b.strides = reversed;
  CHECK(batchmm_matmul(&a, &b, &c, NULL) == BATCHMM_OK && out[0] == 1020 && out[7] == 708);
}

static void runs_a_plan_many_times(void) {
  float out[4] = {0};
  const batchmm_tensor a = tensor(NULL, 3);
  const batchmm_tensor square = tensor(NULL, 2);
  const batchmm_tensor bias = tensor(NULL, 1);
  batchmm_options options = batchmm_default_options();
  options.alpha = 2;
  options.beta = 3;
  options.addend = &square;
  options.bias = &bias;
  options.sum_batch = 1;
  options.strategy = "base";
  batchmm_plan* plan = NULL;
  CHECK(batchmm_plan_create(&a, &square, &square, &options, &plan) == BATCHMM_OK);
  CHECK(strcmp(batchmm_plan_strategy(plan), "base") == 0);
  CHECK(strstr(batchmm_plan_explain(plan), "batch summed") != NULL);
  CHECK(batchmm_plan_run(plan, kA, kB, out, out, kB) == BATCHMM_OK && out[0] == 1613);
  CHECK(batchmm_plan_run(plan, kA, kB, out, out, kB) == BATCHMM_OK && out[0] == 4 * 1613);
  CHECK_FAILS(batchmm_plan_run(plan, NULL, kB, out, out, kB), BATCHMM_INVALID_ARGUMENT,
              "A has elements");
  CHECK(out[0] == 4 * 1613);
  batchmm_plan_destroy(plan);
}

static void refuses_bad_input(void) {
  float out[4] = {0};
  const batchmm_tensor a = tensor(kA, 2);
  const batchmm_tensor c = tensor(out, 2);
  CHECK_FAILS(batchmm_matmul(&a, NULL, &c, NULL), BATCHMM_INVALID_ARGUMENT, "B is null");
  batchmm_tensor b = tensor(kB, 33);
  CHECK_FAILS(batchmm_matmul(&a, &b, &c, NULL), BATCHMM_INVALID_ARGUMENT, "B has rank 33");
  b = a;
  b.dtype = 9;
  CHECK_FAILS(batchmm_matmul(&a, &b, &c, NULL), BATCHMM_INVALID_ARGUMENT,
              "B has the unknown dtype 9");
  b = a;
  b.shape = NULL;
  CHECK_FAILS(batchmm_matmul(&a, &b, &c, NULL), BATCHMM_INVALID_ARGUMENT, "B's shape is null");

  batchmm_options options = batchmm_default_options();
  options.strategy = "to_mul";
  batchmm_plan* plan = (batchmm_plan*)out;
  CHECK_FAILS(batchmm_plan_create(&a, &a, &c, &options, &plan), BATCHMM_UNSUPPORTED,
              "K is 2, not 1");
  CHECK(plan == NULL && batchmm_plan_strategy(plan) == NULL && batchmm_plan_explain(plan) == NULL);
  CHECK_FAILS(batchmm_plan_run(plan, kA, kB, out, NULL, NULL), BATCHMM_INVALID_ARGUMENT,
              "plan is null");
  CHECK_FAILS(batchmm_plan_create(&a, &a, &c, NULL, NULL), BATCHMM_INVALID_ARGUMENT,
              "plan is null");
  batchmm_plan_destroy(plan);
  CHECK(out[0] == 0);
}

static double field_of(const batchmm_field* field, const char* name) {
  while (field->name != NULL && strcmp(field->name, name) != 0) ++field;
  return field->name != NULL && field->text == NULL ? field->number : -1;
}

static double number_of(const batchmm_plan* plan, const char* name) {
  return field_of(batchmm_plan_fields(plan), name);
}

static void runs_on_the_device_model(void) {
  float out[8] = {0};
  float nz[16 * 8];
  int64_t bytes = 0;
  const batchmm_tensor a = tensor(kA, 3);
  batchmm_tensor b = tensor(kB, 2);
  const batchmm_tensor c = tensor(out, 3);
  CHECK(batchmm_nz_bytes(&b, &bytes) == BATCHMM_OK && bytes == sizeof nz);
  CHECK(batchmm_to_nz(&b, nz) == BATCHMM_OK);
  float back[4] = {0};
  double wide[4] = {0};
  const batchmm_tensor plain = tensor(back, 2);
  batchmm_tensor widened = tensor(NULL, 2);
  widened.data = wide;
  widened.dtype = BATCHMM_F64;
  CHECK(batchmm_from_nz(nz, &plain) == BATCHMM_OK && back[3] == kB[3]);
  CHECK(batchmm_convert(&plain, &widened) == BATCHMM_OK && wide[3] == kB[3]);
  b.data = nz;
  batchmm_options options = batchmm_default_options();
  options.target = "950pr";
  options.ascend.b_nz = 1;
  CHECK(batchmm_matmul(&a, &b, &c, &options) == BATCHMM_OK && out[0] == 201 && out[7] == 8070);
  batchmm_field tiling[] = {{"base_k", NULL, 20}, {NULL, NULL, 0}};
  options.tiling = tiling;
  CHECK_FAILS(batchmm_matmul(&a, &b, &c, &options), BATCHMM_INVALID_ARGUMENT, "base_k is 20");
}

static void packs_and_contracts(void) {
  float out[8] = {0};
  const batchmm_tensor a = tensor(kA, 3);
  const batchmm_tensor b = tensor(kB, 2);
  const batchmm_tensor c = tensor(out, 3);
  batchmm_packed* packed = NULL;
  CHECK(batchmm_pack(&b, &packed) == BATCHMM_OK);
  CHECK(batchmm_matmul_packed(&a, packed, &c, NULL) == BATCHMM_OK && out[7] == 8070);
  batchmm_packed_destroy(packed);
  CHECK_FAILS(batchmm_pack(NULL, &packed), BATCHMM_INVALID_ARGUMENT, "B is null");
  CHECK_FAILS(batchmm_matmul_packed(&a, packed, &c, NULL), BATCHMM_INVALID_ARGUMENT, "B is null");

  int rank = 0;
  int64_t shape[32];
  CHECK(batchmm_einsum_shape("bii,jj->b", &a, &b, &rank, shape) == BATCHMM_OK && rank == 1 &&
        shape[0] == 2);
  const batchmm_tensor traces = tensor(out, 1);
  CHECK(batchmm_einsum("bii,jj->b", &a, &b, &traces, NULL) == BATCHMM_OK && out[1] == 13 * 1001);
  CHECK_FAILS(batchmm_einsum(NULL, &a, &b, &c, NULL), BATCHMM_INVALID_ARGUMENT, "equation is null");

  const int32_t whole[] = {INT32_MAX, 1, 2, 3};
  int32_t square[4];
  const batchmm_tensor from = {whole, BATCHMM_I32, 2, kBatched, NULL, 0};
  const batchmm_tensor to = {square, BATCHMM_I32, 2, kBatched, NULL, 0};
  CHECK(batchmm_matmul(&from, &from, &to, NULL) == BATCHMM_OK && square[0] == 3 && square[3] == 11);
}

static void profiles_and_tunes(const batchmm_plan* plan) {
  const batchmm_field* fields = NULL;
  const char* text = NULL;
  batchmm_plan* tuned = NULL;
  CHECK(batchmm_plan_profile(plan, &fields, &text) == BATCHMM_OK && strstr(text, "predicted"));
  CHECK(batchmm_plan_tune(plan, &tuned) == BATCHMM_OK);
  CHECK(field_of(fields, "kernel_us") > 0 &&
        number_of(tuned, "untuned_us") == field_of(fields, "kernel_us"));
  CHECK(batchmm_plan_profile(tuned, &fields, NULL) == BATCHMM_OK);
  CHECK(number_of(tuned, "tuned_us") == field_of(fields, "kernel_us"));
  batchmm_plan_destroy(tuned);
  CHECK_FAILS(batchmm_plan_tune(NULL, &tuned), BATCHMM_INVALID_ARGUMENT, "plan is null");
  CHECK(tuned == NULL);
}

static void plans_for_ascend(void) {
  const int64_t a_shape[] = {31, 27504};
  const int64_t b_shape[] = {27504, 5};
  const int64_t c_shape[] = {31, 5};
  const batchmm_tensor a = {NULL, BATCHMM_BF16, 2, a_shape, NULL, 0};
  const batchmm_tensor b = {NULL, BATCHMM_BF16, 2, b_shape, NULL, 0};
  const batchmm_tensor c = {NULL, BATCHMM_BF16, 2, c_shape, NULL, 0};
  batchmm_options options = batchmm_default_options();
  options.target = "950pr";
  batchmm_plan* plan = NULL;
  CHECK(batchmm_plan_create(&a, &b, &c, &options, &plan) == BATCHMM_OK);
  CHECK(number_of(plan, "tiling_key") == 4098 && number_of(plan, "k_splits") == 32 &&
        number_of(plan, "window") == -1);
  CHECK_FAILS(batchmm_plan_run(plan, kA, kB, NULL, NULL, NULL), BATCHMM_INVALID_ARGUMENT,
              "C has elements");
  profiles_and_tunes(plan);
  batchmm_plan_destroy(plan);

  batchmm_field chip[] = {
      {"base", "950pr", 0}, {"cube_cores", NULL, 8}, {"vector_cores", NULL, 16}, {NULL, NULL, 0}};
  options.chip = chip;
  options.ascend.legacy_api = 1;
  CHECK(batchmm_plan_create(&a, &b, &c, &options, &plan) == BATCHMM_OK);
  CHECK(number_of(plan, "tiling_key") == 4097 && number_of(plan, "k_splits") == 8);
  batchmm_plan_destroy(plan);
  chip[1].number = 0;
  CHECK_FAILS(batchmm_plan_create(&a, &b, &c, &options, &plan), BATCHMM_INVALID_ARGUMENT,
              "'cube_cores' is 0");
}

static void sets_threads(void) {
  CHECK(batchmm_set_num_threads(3) == BATCHMM_OK && batchmm_num_threads() == 3);
  CHECK_FAILS(batchmm_set_num_threads(-1), BATCHMM_INVALID_ARGUMENT, "threads is -1");
}

int main(void) {
  CHECK(strcmp(batchmm_last_error(), "") == 0);
  CHECK(strcmp(batchmm_version(), EXPECTED_VERSION) == 0);
  multiplies();
  runs_a_plan_many_times();
  refuses_bad_input();
  plans_for_ascend();
  runs_on_the_device_model();
  packs_and_contracts();
  sets_threads();
  return failures != 0;
}
