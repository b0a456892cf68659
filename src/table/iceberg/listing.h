/* iceberg/listing.h: the data files of a snapshot that a scan must read, each with its deletes. */
#pragma once

#include "table/iceberg/manifest_list.h"
#include "table/lister.h"

struct skua_tracker;

/* Nothing is read before the first chunk is asked for; then manifests are fetched and decoded
 * by tasks of their own, so `arena` must last until the query is drained. `row_estimate` is the whole table's.
 * `tracker` may be NULL. */
skua_lister *skua_iceberg_list_files(skua_ctx *cx, skua_arena *arena, const skua_iceberg_metadata *metadata,
                                     skua_manifests manifests, skua_manifests delete_manifests,
                                     const skua_scan_request *request, skua_column_matching matching,
                                     double row_estimate, struct skua_tracker *tracker);

/* For EXPLAIN, on the calling thread: every live file, with the level that would skip it. */
SKUA_MUST skua_status skua_iceberg_plan_files(skua_ctx *cx, skua_arena *arena, const skua_iceberg_metadata *metadata,
                                              skua_manifests manifests, const skua_scan_request *request,
                                              skua_planned_files *out);
