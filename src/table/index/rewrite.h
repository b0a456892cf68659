/* index/rewrite.h: brings a folder of indexes into line with a table: drops what is damaged, stale or no longer
 * wanted, builds what is missing, and merges packs. For the query's calling thread while the query has no tasks. */
#pragma once

#include "rows/byte_map.h"
#include "table/index/build.h"

typedef struct skua_index_rewrite {
    skua_table *table;
    skua_index_options given;   /* on top of the table's own; they are kept with the indexes */
    const skua_byte_map *among; /* NULL, or the paths of the only files to build for */
    skua_progress progress;

    uint64_t indexed_files;
    uint64_t built_indexes;
    uint64_t built_bytes;
    uint64_t damaged_packs;
} skua_index_rewrite;

/* `arena` must last until the query is drained. */
SKUA_MUST skua_status skua_index_rewrite_run(skua_ctx *cx, skua_arena *arena, skua_index_rewrite *rewrite);
