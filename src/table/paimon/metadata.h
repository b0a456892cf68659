/* paimon/metadata.h: a table at one snapshot: all that is read of it before its manifests.
 * It lives in the statement's arena and never changes, so threads may share it. */
#pragma once

#include "table/file_scan.h"
#include "table/paimon/manifest.h"
#include "table/paimon/paimon.h"
#include "table/paimon/snapshot.h"

/* One of the table's schemas, as the files that were written with it are read. */
typedef struct skua_paimon_era {
    skua_written_schema base;
    const skua_paimon_schema *written;
    const skua_paimon_schema *current;
} skua_paimon_era;

typedef struct skua_paimon_metadata {
    const char *location;
    skua_paimon_branch branch;
    const skua_paimon_snapshot *snapshot; /* NULL for a table that has none yet */
    const skua_paimon_schema *schema;
    SKUA_LIST(skua_paimon_era) eras; /* ascending */
    skua_paimon_manifests manifests; /* in the order in which they are replayed */
} skua_paimon_metadata;

/* All but `manifests`. `schema` is left NULL if the folder holds no table. */
SKUA_MUST skua_status skua_paimon_metadata_read(skua_ctx *cx, skua_arena *arena, const skua_paimon_source *source,
                                                skua_paimon_metadata *out);
SKUA_MUST skua_status skua_paimon_metadata_read_manifests(skua_ctx *cx, skua_arena *arena,
                                                          skua_paimon_metadata *metadata);

/* NULL if there is none. */
const skua_paimon_era *skua_paimon_find_era(const skua_paimon_metadata *metadata, int64_t schema_id);
/* Of the folder `manifest`. */
skua_file skua_paimon_manifest_file(skua_arena *arena, const skua_paimon_metadata *metadata, const char *name,
                                    int64_t size_bytes);
/* Fails, by name, if the table is of a kind whose rows cannot be read. */
SKUA_MUST skua_status skua_paimon_check_readable(skua_ctx *cx, const skua_paimon_metadata *metadata);
