/* iceberg/iceberg.h: opens an Iceberg table at one snapshot, or one of its metadata tables.
 * Opening reads the metadata file and the manifest list, on the statement's calling thread. Manifests are read by the
 * scans that need them. */
#pragma once

#include "table/table.h"

typedef struct skua_iceberg_options {
    const char *moved_to;             /* NULL, or the folder that replaces the recorded location in every path */
    const skua_table_argument *point; /* NULL for the current snapshot; see iceberg/time_travel.h */
    const char *metadata_table;       /* NULL for the table's rows, or a name such as "files" */
} skua_iceberg_options;

SKUA_MUST skua_status skua_iceberg_open(skua_ctx *cx, skua_arena *arena, const char *metadata_path,
                                        skua_iceberg_options options, skua_table **out);
