/* iceberg/manifest_walk.h: reads manifests in order while planning, with their reads in flight together.
 * Only for the statement's calling thread. Scans use iceberg/listing.h, which never waits. */
#pragma once

#include "table/iceberg/manifest.h"

typedef struct skua_manifest_walk skua_manifest_walk;
struct skua_manifest_walk {
    const skua_iceberg_metadata *metadata;
    skua_manifests manifests;
    skua_metric_columns columns;
    bool wants_sizes;
    uint64_t files_per_manifest; /* a manifest is left once about so many files were seen; 0: no limit */
    /* `batch` lies in `scratch`, which is reset afterwards. `manifest` is a position in `manifests`. */
    SKUA_MUST skua_status (*visit)(skua_ctx *cx, skua_arena *scratch, skua_manifest_walk *walk, uint32_t manifest,
                                   skua_file_batch *batch);
};

SKUA_MUST skua_status skua_manifest_walk_run(skua_ctx *cx, skua_manifest_walk *walk);

/* How many of these manifests to fetch at once: `manifest_parallelism`, but at most `immediate_limit` where reading
 * takes no waiting. */
SKUA_MUST skua_status skua_manifest_parallelism(skua_ctx *cx, skua_manifests manifests, uint32_t immediate_limit,
                                                uint32_t *out);
