/* iceberg/delete_key.h: finds the columns that equality delete files name by id, in the table's schema or, if they were
 * dropped, in the latest one that had them. One thread uses it. */
#pragma once

#include "table/iceberg/delete_file.h"

typedef struct skua_key_finder {
    skua_arena *arena; /* holds all results */
    const skua_iceberg_metadata *metadata;
    skua_key_columns columns; /* of all keys so far, each once */
    bool has_old_schemas;
    SKUA_LIST(const skua_fields *) old_schemas; /* oldest first */
} skua_key_finder;

SKUA_MUST skua_status skua_find_delete_key(skua_ctx *cx, skua_key_finder *finder, const skua_delete_file *file,
                                           const skua_delete_key **out);
