/* avro/schema.h: an Avro writer's schema, as a tree that says how its values lie.
 * The tree lives in the caller's arena and never changes. It is at most SKUA_AVRO_MAX_DEPTH deep, so code that follows
 * it may recurse; a type that contains itself is refused. */
#pragma once

#include "base/query.h"

enum { SKUA_AVRO_MAX_DEPTH = 64 };

typedef enum __attribute__((packed)) {
    SKUA_AVRO_ABSENT, /* of a value only: the schema has no such field */
    SKUA_AVRO_NULL,
    SKUA_AVRO_BOOLEAN,
    SKUA_AVRO_LONG, /* int, long and enum, which are written alike */
    SKUA_AVRO_FLOAT,
    SKUA_AVRO_DOUBLE,
    SKUA_AVRO_BYTES,
    SKUA_AVRO_STRING,
    SKUA_AVRO_FIXED,
    SKUA_AVRO_RECORD,
    SKUA_AVRO_ARRAY,
    SKUA_AVRO_MAP,
    SKUA_AVRO_UNION
} skua_avro_kind;

typedef struct skua_avro_type skua_avro_type;

typedef struct skua_avro_field {
    const char *name; /* NULL for a branch of a union */
    int32_t id;       /* Iceberg's "field-id", or -1 */
    const skua_avro_type *type;
} skua_avro_field;

struct skua_avro_type {
    skua_avro_kind kind;
    bool is_empty; /* its values take no bytes */
    bool is_int;   /* a LONG that was declared with 32 bits */
    uint8_t depth;
    bool is_decimal;
    int32_t scale;
    int64_t step_ns;                   /* of a date, time or timestamp; otherwise 0 */
    uint32_t size;                     /* of a FIXED, in bytes */
    const skua_avro_type *item;        /* of an array, or a map's value */
    SKUA_LIST(skua_avro_field) fields; /* of a record, or a union's branches */
};

SKUA_MUST skua_status skua_avro_parse_schema(skua_ctx *cx, skua_arena *arena, skua_bytes json,
                                             const skua_avro_type **out);

/* T for a union of null and T; any other type itself. */
const skua_avro_type *skua_avro_without_null(const skua_avro_type *type);
