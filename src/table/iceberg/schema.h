/* iceberg/schema.h: an Iceberg schema in JSON, as SQL columns. */
#pragma once

#include "base/json.h"
#include "vector/value.h"

typedef struct skua_iceberg_schema {
    skua_fields top_level; /* a field of a type that is not known here is marked `unsupported` */
    /* All that a scan can give, by the numbers of table/schema.h: the top level, then the fields inside structs. */
    skua_fields columns;
    SKUA_LIST(int32_t) parents; /* for each of `columns`, the number of the struct around it, or -1 */
} skua_iceberg_schema;

/* The result does not point into `json`. */
SKUA_MUST skua_status skua_iceberg_parse_schema(skua_ctx *cx, skua_arena *arena, const skua_json *json,
                                                skua_iceberg_schema *out);

/* As a schema spells a scalar type that Iceberg has: "long", "decimal(9, 2)". `fixed_size` is 0 but for fixed[n]. */
const char *skua_iceberg_primitive_name(skua_arena *arena, skua_type type, uint32_t fixed_size);

/* Derives `columns` and `parents`, after a change to `top_level`. */
void skua_iceberg_number_columns(skua_arena *arena, skua_iceberg_schema *schema);

/* The position in `columns` of the field with this id, or -1. */
int32_t skua_iceberg_find_column(const skua_iceberg_schema *schema, int32_t id);

/* Whether the column's values can be bounds, defaults and partition values. */
SKUA_INLINE bool skua_iceberg_is_scalar(const skua_field *column) {
    return !column->unsupported && column->type.id != SKUA_UNKNOWN && !skua_type_is_nested(column->type);
}
