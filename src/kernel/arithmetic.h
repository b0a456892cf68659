/* kernel/arithmetic.h: arithmetic and numeric conversions on whole batches.
 * These loops ignore NULLs and never trap. Each gives false if some row may be wrong (an overflow, a zero divisor,
 * a float that is not finite); the caller then redoes the batch with care, on the rows that count. */
#pragma once

#include "kernel/isa.h"
#include "vector/vector.h"

typedef enum {
    SKUA_ADD,
    SKUA_SUBTRACT,
    SKUA_MULTIPLY,
    SKUA_DIVIDE, /* integers truncate */
    SKUA_MODULO,
    SKUA_ARITHMETIC_OP_COUNT
} skua_arithmetic_op;

/* The operands are flat or constant, and have the physical type of `out`, which overlaps neither. */
typedef bool skua_arithmetic_fn(const skua_vector *a, const skua_vector *b, size_t count, void *out);

typedef struct skua_arithmetic_kernels {
    /* For SKUA_I32, SKUA_I64, SKUA_F32 and SKUA_F64. */
    skua_arithmetic_fn *binary[SKUA_PHYSICAL_COUNT][SKUA_ARITHMETIC_OP_COUNT];

    void (*i32_to_i64)(const int32_t *values, size_t count, int64_t *out);
    void (*i32_to_f64)(const int32_t *values, size_t count, double *out);
    void (*f32_to_f64)(const float *values, size_t count, double *out);
    bool (*i64_to_i32)(const int64_t *values, size_t count, int32_t *out);
    /* value / divisor, correctly rounded. */
    bool (*i64_to_f64)(const int64_t *values, size_t count, double divisor, double *out);
    /* Whether every value lies from `min` to `max`. */
    bool (*i32_within)(const int32_t *values, size_t count, int32_t min, int32_t max);
    bool (*i64_within)(const int64_t *values, size_t count, int64_t min, int64_t max);
} skua_arithmetic_kernels;

SKUA_DECLARE_KERNELS(arithmetic);
