/* paimon/paths.h: where a data file lies. Manifests keep only its name; its folder is spelled from its partition. */
#pragma once

#include "table/paimon/metadata.h"

/* One value for each partition key. Long strings lie in `arena`. */
SKUA_MUST skua_status skua_paimon_partition_of(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                               const skua_paimon_entry *entry, const skua_value **out);

typedef struct skua_paimon_place {
    const skua_value *partition;
    const char *bucket_folder;
    skua_file data;
    const char *python_path; /* NULL, or another path: pypaimon names some folders in its own way */
    skua_file index;         /* without a path if it has no index file */
} skua_paimon_place;

SKUA_MUST skua_status skua_paimon_place_of(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                           const skua_paimon_entry *entry, skua_paimon_place *out);
skua_file skua_paimon_vector_file(skua_arena *arena, const skua_paimon_metadata *metadata,
                                  const skua_paimon_place *place, const skua_paimon_vector *vector);
/* "parquet", by the ending of its name. */
const char *skua_paimon_file_format(const skua_paimon_entry *entry);
