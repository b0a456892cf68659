/* iceberg/manifest_cursor.h: the batches of one manifest, through the metadata cache and without waiting.
 * A manifest is decoded and cached in parts of a few thousand files, for each set of columns that is asked for. A
 * remote one's bytes are cached too, so that other columns cost no request. One thread uses a cursor at a time. */
#pragma once

#include "io/cached_file.h"
#include "table/iceberg/manifest.h"

/* What several cursors have in common. */
typedef struct skua_manifest_reading {
    const skua_iceberg_metadata *metadata;
    skua_metric_columns columns; /* of data manifests */
    bool wants_sizes;
    skua_counters *counters; /* may be NULL */
    uint64_t fingerprint;    /* of all the above that a decoded part depends on */
} skua_manifest_reading;

skua_manifest_reading skua_manifest_reading_make(const skua_iceberg_metadata *metadata, skua_metric_columns columns,
                                                 bool wants_sizes, skua_counters *counters);

/* It must not move. {0} can be released. */
typedef struct skua_manifest_cursor {
    const skua_manifest_reading *reading;
    const skua_manifest *manifest;
    skua_file_key key;
    skua_cached bytes;
    skua_cached part;
    skua_manifest_place place; /* where the part begins */
    uint32_t batches_taken;
} skua_manifest_cursor;

/* Does no I/O. */
SKUA_MUST skua_status skua_manifest_cursor_open(skua_ctx *cx, const skua_manifest_reading *reading,
                                                const skua_manifest *manifest, skua_manifest_cursor *out);
/* Until it is done. With SKUA_PULL_READY a batch can be taken; with SKUA_PULL_BLOCKED the caller is parked. */
SKUA_MUST skua_status skua_manifest_cursor_advance(skua_ctx *cx, skua_manifest_cursor *cursor, skua_pull *pull);
/* The batch lasts as long as `arena`. It may be empty, and others share it. */
skua_file_batch skua_manifest_cursor_take(skua_manifest_cursor *cursor, skua_arena *arena);
bool skua_manifest_cursor_is_done(const skua_manifest_cursor *cursor);
/* Instead of batches: the file, which lasts as long as the cursor. If `*out` is NULL the caller is parked. */
SKUA_MUST skua_status skua_manifest_cursor_fetch(skua_ctx *cx, skua_manifest_cursor *cursor,
                                                 const skua_file_contents **out);
void skua_manifest_cursor_release(skua_manifest_cursor *cursor);

/* Whether its first batch would need no decoding. */
bool skua_manifest_is_cached(skua_ctx *cx, const skua_manifest_reading *reading, const skua_manifest *manifest);

/* How many of these manifests to fetch at once: `manifest_parallelism` as far as the memory budget allows, but at most
 * `immediate_limit` where reading takes no waiting. */
SKUA_MUST skua_status skua_manifest_parallelism(skua_ctx *cx, skua_manifests manifests, uint32_t immediate_limit,
                                                uint32_t *out);
