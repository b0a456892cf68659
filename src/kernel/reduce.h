/* kernel/reduce.h: sums and extremes of the chosen values of one batch, kept in registers.
 * The choice may be a filter's rows or a dictionary's codes: it may repeat, and it holds no NULL. */
#pragma once

#include "kernel/isa.h"
#include "vector/vector.h"

typedef struct skua_reduce_kernels {
    int64_t (*sum_i32)(const int32_t *values, skua_selection chosen);
    skua_i128 (*sum_i64)(const int64_t *values, skua_selection chosen);
    /* Both builds add in the same order. */
    double (*sum_f64)(const double *values, skua_selection chosen);
    double (*sum_squared_distances)(const double *values, skua_selection chosen, double center);

    /* At least one value is chosen. */
    int32_t (*extreme_i32)(const int32_t *values, skua_selection chosen, bool greatest);
    int64_t (*extreme_i64)(const int64_t *values, skua_selection chosen, bool greatest);
} skua_reduce_kernels;

SKUA_DECLARE_KERNELS(reduce);
