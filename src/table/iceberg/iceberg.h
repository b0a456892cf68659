/* iceberg/iceberg.h: opens an Iceberg table at one snapshot, or one of its metadata tables.
 * Opening reads the metadata file and the manifest list, through the metadata cache, and waits for them. Manifests are
 * read by the scans that need them. */
#pragma once

#include "base/json.h"
#include "io/store.h"
#include "table/table.h"

/* One version of a table's metadata. */
typedef struct skua_iceberg_source {
    skua_file file;        /* its `access` serves all of the table's files, and must last as long as the table */
    const skua_json *root; /* NULL, or what the file holds, as a catalog sent it. Then the path only names it */
    bool is_guess;         /* it may never have been committed */
} skua_iceberg_source;

typedef struct skua_iceberg_options {
    const char *moved_to;             /* NULL, or the folder that replaces the recorded location in every path */
    const skua_table_argument *point; /* NULL for the current snapshot; see iceberg/time_travel.h */
    const char *metadata_table;       /* NULL for the table's rows, or a name such as "files" */
    bool omits_files;                 /* only its definition is wanted: it seems empty, and no manifest list is read */
} skua_iceberg_options;

SKUA_MUST skua_status skua_iceberg_open(skua_ctx *cx, skua_arena *arena, skua_iceberg_source source,
                                        skua_iceberg_options options, skua_table **out);
