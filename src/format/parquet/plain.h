/* parquet/plain.h: turns PLAIN values, from a data page, a dictionary or a bound, into the values of a SQL type.
 * The input must be followed by SKUA_PADDING readable bytes. Strings point into it. */
#pragma once

#include "format/parquet/schema.h"
#include "kernel/decode.h"

typedef enum __attribute__((packed)) {
    SKUA_PARQUET_COPY, /* four or eight bytes, as they are */
    SKUA_PARQUET_FROM_BITS,
    SKUA_PARQUET_FROM_I32,
    SKUA_PARQUET_FROM_U32,
    SKUA_PARQUET_FROM_U64,
    SKUA_PARQUET_FROM_F16,
    SKUA_PARQUET_FROM_F32,
    SKUA_PARQUET_FROM_MILLIS_32,
    SKUA_PARQUET_FROM_MILLIS_64,
    SKUA_PARQUET_FROM_NANOS,
    SKUA_PARQUET_FROM_DAYS, /* a DATE as a TIMESTAMP */
    SKUA_PARQUET_FROM_INT96,
    SKUA_PARQUET_FROM_INTERVAL,
    SKUA_PARQUET_DAYS_TO_NANOS,
    SKUA_PARQUET_MILLIS_TO_NANOS,
    SKUA_PARQUET_MICROS_TO_NANOS,
    SKUA_PARQUET_INT96_TO_NANOS,
    SKUA_PARQUET_FROM_UUID,
    SKUA_PARQUET_FROM_SHORT_DECIMAL, /* big-endian, at most eight bytes */
    SKUA_PARQUET_FROM_LONG_DECIMAL,
    SKUA_PARQUET_FROM_FIXED_STRING,
    SKUA_PARQUET_FROM_STRING,        /* a length, then the bytes */
    SKUA_PARQUET_FROM_STRING_DECIMAL /* a length, then a big-endian number */
} skua_parquet_conversion_kind;

/* How one column of a file is read as one SQL type. */
typedef struct skua_parquet_conversion {
    skua_type type;
    skua_parquet_conversion_kind kind;
    skua_physical physical; /* of the result: narrow for a wide DECIMAL that the file keeps in 64 bits */
    uint32_t stored_size;   /* 0 where it varies, and for booleans */
    bool has_range;         /* the storage can hold values that the type cannot */
    skua_i128 lowest;
    skua_i128 highest;
} skua_parquet_conversion;

/* False unless `type` is the leaf's own, or one that it can be promoted to without loss. */
bool skua_parquet_conversion_init(const skua_parquet_leaf *leaf, skua_type type, skua_parquet_conversion *out);

typedef struct skua_parquet_plain {
    const uint8_t *at;
    const uint8_t *end;
} skua_parquet_plain;

/* These three do not take booleans, which parquet/values.c reads as one bit-packed run. */
SKUA_MUST skua_status skua_parquet_plain_skip(skua_ctx *cx, const skua_parquet_conversion *conversion,
                                              skua_parquet_plain *plain, uint32_t count);
/* Writes the picked values, which span at most SKUA_BATCH_ROWS, and moves past the last of them. */
SKUA_MUST skua_status skua_parquet_plain_read(skua_ctx *cx, const skua_parquet_conversion *conversion,
                                              skua_parquet_plain *plain, skua_picks picks, void *out);
/* Moves past `count` values and gives them where they lie. Gives NULL, and stays, if they need a copy. */
SKUA_MUST skua_status skua_parquet_plain_borrow(skua_ctx *cx, const skua_parquet_conversion *conversion,
                                                skua_parquet_plain *plain, uint32_t count, const void **out);

/* One value without a length before it, as in statistics, at the type's full width. False if it is not one. */
bool skua_parquet_plain_value(skua_ctx *cx, const skua_parquet_conversion *conversion, skua_bytes bytes,
                              skua_value *out);

SKUA_MUST skua_status skua_parquet_fail_short_page(skua_ctx *cx);
