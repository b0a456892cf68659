/* iceberg/field_finder.h: finds a field by id in the table's schema or, if it was dropped, in the latest one that had
 * it. Old schemas are decoded when first needed. One thread uses it. */
#pragma once

#include "table/deletes.h"
#include "table/iceberg/metadata.h"

typedef struct skua_field_finder {
    skua_arena *arena; /* holds the old schemas */
    const skua_iceberg_metadata *metadata;
    bool has_old_schemas;
    SKUA_LIST(const skua_iceberg_schema *) old_schemas; /* oldest first */
} skua_field_finder;

/* `out->schema` is NULL if no schema has the field as a single value. */
SKUA_MUST skua_status skua_find_field_by_id(skua_ctx *cx, skua_field_finder *finder, int32_t id, skua_key_column *out);
