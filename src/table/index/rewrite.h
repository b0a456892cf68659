/* index/rewrite.h: upkeep that also reads every pack, and builds the indexes that are missing, damaged or stale.
 * For the query's calling thread while the query has no tasks. */
#pragma once

#include "table/index/build.h"
#include "table/index/upkeep.h"

typedef struct skua_index_rewrite {
    skua_table *table;          /* opened after the upkeep began */
    skua_index_options given;   /* on top of those that are kept with the indexes; a NULL value takes one away */
    const skua_byte_map *among; /* NULL, or the paths of the only files to build for */
    bool has_no_history;        /* nothing tells which files other snapshots have, so only this one's are live */
    skua_progress progress;

    uint64_t indexed_files;
    uint64_t built_indexes;
    uint64_t built_bytes;
    uint64_t damaged_packs;
} skua_index_rewrite;

/* The upkeep's arena must last until the query is drained. */
SKUA_MUST skua_status skua_index_rewrite_run(skua_ctx *cx, skua_index_upkeep *upkeep, skua_index_rewrite *rewrite);
