/* iceberg/transform.h: partition transforms, and what a partition value says about the column behind it.
 * Filters are not projected onto partition values. Instead a partition value is turned back into bounds on its source
 * column, which the one statistics evaluator then judges, both for "none" and for "all". Only `bucket` keeps no order,
 * and is applied to a filter's constants. */
#pragma once

#include "vector/value.h"

typedef enum {
    SKUA_TRANSFORM_UNKNOWN, /* says nothing about its column */
    SKUA_TRANSFORM_VOID,    /* nor does this */
    SKUA_TRANSFORM_IDENTITY,
    SKUA_TRANSFORM_BUCKET,
    SKUA_TRANSFORM_TRUNCATE,
    SKUA_TRANSFORM_YEAR,
    SKUA_TRANSFORM_MONTH,
    SKUA_TRANSFORM_DAY,
    SKUA_TRANSFORM_HOUR
} skua_transform_kind;

typedef struct skua_transform {
    skua_transform_kind kind;
    int32_t parameter; /* the number of buckets, or the width */
    skua_type source;
    skua_type result;
} skua_transform;

/* "day", "bucket[16]". A transform that does not apply to `source` is unknown. */
skua_transform skua_transform_parse(const char *text, skua_type source);

/* The type in which users see its values: a day is a DATE. */
skua_type skua_transform_shown_type(const skua_transform *transform);

/* Iceberg's 32-bit hash of a value that is not NULL, and the bucket that it falls in. */
int32_t skua_transform_hash(const skua_value *value);
int32_t skua_transform_bucket(const skua_value *value, int32_t bucket_count);

/* Replaces bounds on partition values by bounds on the source values behind them. NULL means unknown, in and out. */
void skua_transform_invert(skua_arena *arena, const skua_transform *transform, skua_value *lower, skua_value *upper);
