/* paimon/paimon.h: opens a Paimon table at one snapshot, or one of its metadata tables.
 * Opening reads the snapshot, the schemas and the manifest lists, through the metadata cache, and waits for them.
 * Manifests are read by the scans that need them. */
#pragma once

#include "io/store.h"
#include "table/table.h"

typedef struct skua_paimon_source {
    const char *location;
    skua_access *access;              /* must last as long as the table */
    const char *branch;               /* NULL for the main one */
    const skua_table_argument *point; /* NULL for the latest snapshot; see table/travel.h */
    const char *metadata_table;       /* NULL for the table's rows, or a name such as "files" */
} skua_paimon_source;

/* `*out` is NULL if the folder holds no table. */
SKUA_MUST skua_status skua_paimon_open(skua_ctx *cx, skua_arena *arena, const skua_paimon_source *source,
                                       skua_table **out);
SKUA_MUST skua_status skua_paimon_is_table(skua_ctx *cx, const char *location, skua_access *access, bool *out);
