/* inspect/inspect.h: the metadata tables, such as "t$files". Each is built in memory when it is opened, on the
 * statement's calling thread. */
#pragma once

#include "table/iceberg/iceberg.h"
#include "table/iceberg/metadata.h"

typedef struct skua_inspection {
    const skua_json *root;
    const skua_iceberg_metadata *metadata;
    skua_file file; /* with the next, how the table was opened */
    skua_iceberg_options options;
} skua_inspection;

bool skua_iceberg_is_metadata_table(const char *name);
/* The result does not point into the JSON. */
SKUA_MUST skua_status skua_iceberg_inspect(skua_ctx *cx, skua_arena *arena, const char *name,
                                           const skua_inspection *source, skua_table **out);
