/* parquet/schema.h: a file's columns, with the SQL types that their annotations mean.
 * The schema lives in the caller's arena and never changes, so threads may share it. */
#pragma once

#include "base/query.h"
#include "format/parquet/thrift.h"
#include "vector/type.h"

enum { SKUA_PARQUET_MAX_DEPTH = 100 };

/* The numbers are the format's. */
typedef enum __attribute__((packed)) {
    SKUA_PARQUET_BOOLEAN,
    SKUA_PARQUET_INT32,
    SKUA_PARQUET_INT64,
    SKUA_PARQUET_INT96,
    SKUA_PARQUET_FLOAT,
    SKUA_PARQUET_DOUBLE,
    SKUA_PARQUET_BYTE_ARRAY,
    SKUA_PARQUET_FIXED
} skua_parquet_storage;

typedef enum __attribute__((packed)) {
    SKUA_PARQUET_NO_UNIT,
    SKUA_PARQUET_MILLIS,
    SKUA_PARQUET_MICROS,
    SKUA_PARQUET_NANOS
} skua_parquet_unit;

/* A column that has chunks: a flat column, or a scalar part of a nested one. */
typedef struct skua_parquet_leaf {
    skua_type type;
    skua_parquet_storage storage;
    skua_parquet_unit unit;
    bool is_unsigned;
    bool is_always_null;  /* its writer knew no type for it, so `type` means nothing */
    bool is_unordered;    /* its annotation defines no order, or none that is known here */
    bool has_known_order; /* the file says in which order its bounds are, and it is the order of `type` */
    uint8_t definition_level;
    uint8_t repetition_level;
    uint32_t fixed_size;
} skua_parquet_leaf;

typedef struct skua_parquet_schema {
    skua_fields fields;           /* the top level */
    const uint32_t *first_leaves; /* for each of `fields` */
    skua_parquet_leaf *leaves;
    uint32_t leaf_count;
} skua_parquet_schema;

/* Reads the list of schema elements at which `thrift` stands. Damage to the encoding is left in `thrift->failed`. */
SKUA_MUST skua_status skua_parquet_schema_decode(skua_ctx *cx, skua_arena *arena, skua_thrift *thrift,
                                                 skua_thrift_field list, skua_parquet_schema *out);
