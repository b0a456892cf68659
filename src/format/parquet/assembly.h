/* parquet/assembly.h: puts the entries of a nested column's scalar parts together again, from the inside out. */
#pragma once

#include "format/parquet/entries.h"

enum { SKUA_PARQUET_NO_PART = UINT32_MAX };

/* How one field of a nested column is made. */
typedef struct skua_parquet_node {
    skua_type type;
    /* The part whose levels say where the field is: its own, or any below it. Only a constant may have none. */
    uint32_t part;
    uint8_t definition_level;   /* from this level on it is not NULL; one more, and an array or map has an item */
    uint8_t repetition_level;   /* of the items of an array or map */
    const skua_value *constant; /* for a field that is not read */
    const struct skua_parquet_node *children;
} skua_parquet_node;

/* `parts` hold the entries of the same `row_count` rows. */
SKUA_MUST skua_status skua_parquet_assemble(skua_ctx *cx, skua_arena *scratch, const skua_parquet_node *root,
                                            const skua_parquet_entries *parts, uint32_t row_count, skua_vector *out);
