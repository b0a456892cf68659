/* iceberg/schema.h: an Iceberg schema in JSON, as SQL columns. */
#pragma once

#include "base/json.h"
#include "vector/value.h"

typedef struct skua_iceberg_schema {
    skua_fields columns;          /* one of a type that is not known here is marked `unsupported` */
    skua_values initial_defaults; /* for each column, what it holds in files written before it was added */
} skua_iceberg_schema;

/* The result does not point into `json`. */
SKUA_MUST skua_status skua_iceberg_parse_schema(skua_ctx *cx, skua_arena *arena, const skua_json *json,
                                                skua_iceberg_schema *out);

/* The position of the top-level column with this id, or -1. */
int32_t skua_iceberg_find_column(const skua_iceberg_schema *schema, int32_t id);

/* Whether the column's values can be bounds, defaults and partition values. */
SKUA_INLINE bool skua_iceberg_is_scalar(const skua_field *column) {
    return !column->unsupported && column->type.id != SKUA_UNKNOWN && !skua_type_is_nested(column->type);
}
