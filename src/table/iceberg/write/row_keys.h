/* iceberg/write/row_keys.h: what rows are partitioned and sorted by: a transform of a column, or of a field inside its
 * structs. A float's key is an integer that orders as Iceberg does, with -0 below 0 and one NaN above all. */
#pragma once

#include "table/iceberg/metadata.h"
#include "vector/vector.h"

typedef struct skua_row_key {
    skua_transform transform;
    skua_positions path; /* as table/schema.h has it */
    skua_type type;
} skua_row_key;

/* `column` is a number of the schema's `columns`. The transform is known, and not void. */
skua_row_key skua_row_key_for(skua_arena *arena, const skua_iceberg_schema *schema, uint32_t column,
                              skua_transform transform);
/* Whether the key is just the batch's column at the start of its path. */
bool skua_row_key_is_column(const skua_row_key *key);
/* `column` is that column, in any form, and so is the result. A key that its type cannot hold is the nearest that it
 * can, which keeps the order. */
SKUA_MUST skua_status skua_row_key_compute(skua_ctx *cx, skua_arena *scratch, const skua_row_key *key,
                                           const skua_vector *column, uint32_t count, skua_vector *out);
/* The transform's value behind a key. False if there is none: its type could not hold it. */
bool skua_row_key_value(const skua_row_key *key, const skua_vector *keys, uint32_t row, skua_value *out);

/* In a table's metadata; NULL if it has none. */
const skua_json *skua_default_sort_order(const skua_json *root);
