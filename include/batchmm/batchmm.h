/* batchmm's C API. Every function may be called from any number of threads at once. One that fails
 * returns a status other than BATCHMM_OK and leaves the cause in batchmm_last_error(). Unless a
 * kernel faults, it writes no output. */
#ifndef BATCHMM_H
#define BATCHMM_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stdint.h>

#include "batchmm/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum batchmm_status {
  BATCHMM_OK = 0,
  BATCHMM_INVALID_ARGUMENT = 1, /* The operands or options do not describe a product. */
  BATCHMM_UNSUPPORTED = 2,      /* A legal product that the target or strategy cannot do. */
  BATCHMM_OUT_OF_MEMORY = 3,
  BATCHMM_KERNEL_FAULT = 4 /* The device model caught a kernel in a mistake, or a device failed. */
} batchmm_status;

enum { BATCHMM_F32 = 0, BATCHMM_F64 = 1, BATCHMM_BF16 = 2, BATCHMM_F16 = 3 };
/* Integer sums wrap around, so these serve unsigned numbers too. */
enum { BATCHMM_I8 = 4, BATCHMM_I16 = 5, BATCHMM_I32 = 6, BATCHMM_I64 = 7 };

typedef struct batchmm_tensor {
  const void* data;       /* The element whose indices are all zero. C's is written. */
  int dtype;              /* BATCHMM_F32, ... */
  int rank;               /* At most 32. */
  const int64_t* shape;   /* Logical: [batch..., rows, columns]. */
  const int64_t* strides; /* In elements, of any sign; NULL for dense. */
  int stored_transposed;  /* The last two axes are stored swapped; strides, if given, show it. */
} batchmm_tensor;

/* One named value of a plan, a profile, a tiling or a chip's description. */
typedef struct batchmm_field {
  const char* name;
  const char* text; /* NULL for a number. */
  double number;    /* Integers are exact up to 2^53. */
} batchmm_field;

/* The inputs of an Ascend target that no layout shows; all 0 by default. */
typedef struct batchmm_ascend_options {
  int hf32;         /* f32 inputs may be rounded to 10 fraction bits. */
  int b_nz;         /* B is stored in FRACTAL_NZ. Other targets refuse this, and ignore the rest. */
  int determinism;  /* CANN's level; above 1, K is never split over cores. */
  int legacy_api;   /* As CANN's attribute offset_x = 128. */
  int shift;        /* Reserved platform: the fixed-point shift; 0 means 42. */
  int l2_bypass;    /* Reserved platform: operands may bypass L2. */
  int first_launch; /* Predict a kernel's first launch, not a later one. */
  int on_card;      /* Run on a card, not on the device model. Other targets refuse this too. */
} batchmm_ascend_options;

/* For the target "cuda", whose operands are in a GPU's memory. */
typedef struct batchmm_cuda_options {
  void* stream;    /* The cudaStream_t on which to queue the work. No call waits for it. */
  int device;      /* -1, the thread's current GPU, or CUDA's number for one. */
  int tf32;        /* f32 inputs may be rounded to 10 fraction bits. */
  int host_memory; /* The operands are in the host's memory. Each call copies them, and waits. */
} batchmm_cuda_options;

/* Start from batchmm_default_options(). */
typedef struct batchmm_options {
  double alpha;                 /* 1 */
  double beta;                  /* 1; with 0 the addend is never read. */
  const batchmm_tensor* addend; /* NULL, or broadcasts to C; may be C itself. */
  const batchmm_tensor* bias;   /* NULL, [N], or [batch..., 1, N]. */
  int sum_batch;                /* Sum over each batch axis that C lacks or has with extent 1. */
  int threads;                  /* At most this many; 0 for batchmm_num_threads(). */
  const char* strategy;         /* A strategy's name; NULL for the planner's choice. */
  const char* target;           /* NULL for "cpu"; "cuda"; or an Ascend chip such as "950pr". */
  const batchmm_field* chip;    /* If not NULL, the target is the Ascend chip that this describes; a
                                   field with a NULL name ends it. */
  batchmm_ascend_options ascend;
  const batchmm_field*
      tiling; /* Ascend targets: NULL, or fields of the tiling to set, ended as `chip`. */
  batchmm_cuda_options cuda;
} batchmm_options;

BATCHMM_API batchmm_options batchmm_default_options(void);

/* C = alpha * A @ B + beta * addend + bias. `options` may be NULL. */
BATCHMM_API batchmm_status batchmm_matmul(const batchmm_tensor* a, const batchmm_tensor* b,
                                          const batchmm_tensor* c, const batchmm_options* options);

/* A two-operand equation in NumPy's notation, such as "bhqd,bhkd->bhqk". `options` may be NULL, and
 * may have no addend and no bias. */
BATCHMM_API batchmm_status batchmm_einsum(const char* equation, const batchmm_tensor* a,
                                          const batchmm_tensor* b, const batchmm_tensor* c,
                                          const batchmm_options* options);
/* The rank and shape that it gives. `shape` needs room for 32 extents. */
BATCHMM_API batchmm_status batchmm_einsum_shape(const char* equation, const batchmm_tensor* a,
                                                const batchmm_tensor* b, int* rank, int64_t* shape);

/* A copy of a constant B, laid out for this CPU's kernels. */
typedef struct batchmm_packed batchmm_packed;

/* On failure *packed is NULL. */
BATCHMM_API batchmm_status batchmm_pack(const batchmm_tensor* b, batchmm_packed** packed);
/* As batchmm_matmul, with the same bits. */
BATCHMM_API batchmm_status batchmm_matmul_packed(const batchmm_tensor* a, const batchmm_packed* b,
                                                 const batchmm_tensor* c,
                                                 const batchmm_options* options);
/* NULL is allowed. */
BATCHMM_API void batchmm_packed_destroy(batchmm_packed* packed);

/* A product checked and planned once, to run many times. */
typedef struct batchmm_plan batchmm_plan;

/* Reads no tensor's `data`. On failure *plan is NULL. */
BATCHMM_API batchmm_status batchmm_plan_create(const batchmm_tensor* a, const batchmm_tensor* b,
                                               const batchmm_tensor* c,
                                               const batchmm_options* options, batchmm_plan** plan);
/* Multiplies tensors that have the planned layouts. Pass NULL for an absent addend or bias.
 * An Ascend target runs its kernels on the device model. */
BATCHMM_API batchmm_status batchmm_plan_run(const batchmm_plan* plan, const void* a, const void* b,
                                            void* c, const void* addend, const void* bias);
/* The same on another cudaStream_t than the planned one. Target cuda only. */
BATCHMM_API batchmm_status batchmm_plan_run_on(const batchmm_plan* plan, void* stream,
                                               const void* a, const void* b, void* c,
                                               const void* addend, const void* bias);
/* Both texts live as long as the plan. They are NULL for a NULL plan, or without memory. */
BATCHMM_API const char* batchmm_plan_strategy(const batchmm_plan* plan);
BATCHMM_API const char* batchmm_plan_explain(const batchmm_plan* plan);
/* The plan as fields, without those that do not apply; one with a NULL name ends them. They live as
 * long as the plan. NULL for a NULL plan, or without memory. */
BATCHMM_API const batchmm_field* batchmm_plan_fields(const batchmm_plan* plan);
/* Ascend targets: the times that the device model predicts, as fields and as text. Either pointer
 * may be NULL. What they receive lives as long as the plan. */
BATCHMM_API batchmm_status batchmm_plan_profile(const batchmm_plan* plan,
                                                const batchmm_field** fields, const char** text);
/* Ascend targets: a new plan that is predicted to be no slower. Its fields and its explanation end
 * with those of the search. On failure *tuned is NULL. */
BATCHMM_API batchmm_status batchmm_plan_tune(const batchmm_plan* plan, batchmm_plan** tuned);
/* NULL is allowed. */
BATCHMM_API void batchmm_plan_destroy(batchmm_plan* plan);

/* The bytes of B in FRACTAL_NZ, and its conversions, for batchmm_ascend_options.b_nz. */
BATCHMM_API batchmm_status batchmm_nz_bytes(const batchmm_tensor* b, int64_t* bytes);
BATCHMM_API batchmm_status batchmm_to_nz(const batchmm_tensor* b, void* nz);
BATCHMM_API batchmm_status batchmm_from_nz(const void* nz, const batchmm_tensor* b);

/* Copies between any two layouts and dtypes of one shape, as conversion.hpp describes. Integers are
 * signed. */
BATCHMM_API batchmm_status batchmm_convert(const batchmm_tensor* from, const batchmm_tensor* to);

/* One line on this thread's latest failure, valid until its next; "" if there was none. */
BATCHMM_API const char* batchmm_last_error(void);

/* The most threads that a call uses by default. Setting 0 restores the default. */
BATCHMM_API int batchmm_num_threads(void);
BATCHMM_API batchmm_status batchmm_set_num_threads(int threads);

BATCHMM_API const char* batchmm_version(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
