/* kernel/date_field.h: the common calendar fields of whole batches. Any value is a valid input. */
#pragma once

#include "kernel/isa.h"

typedef void skua_date_field_fn(const int32_t *days, size_t count, int64_t *out);

typedef struct skua_date_field_kernels {
    skua_date_field_fn *year; /* 1 BC is -1 */
    skua_date_field_fn *quarter;
    skua_date_field_fn *month;
    skua_date_field_fn *day;
    void (*days_of_timestamps)(const int64_t *micros, size_t count, int32_t *out);
    void (*hour)(const int64_t *micros, size_t count, int64_t *out);
    void (*minute)(const int64_t *micros, size_t count, int64_t *out);
} skua_date_field_kernels;

SKUA_DECLARE_KERNELS(date_field);
